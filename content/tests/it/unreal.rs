//! Unreal's tag lists and curve tables load as they are, and nothing in them is silently misread.

use portent_content::Severity;

use crate::{
    files::savings,
    folder::{Folder, assert_refused, of_severity, words},
};

pub const TAG_LIST: &str = r#"; Written by the editor.
[/Script/GameplayTags.GameplayTagsSettings]
ImportTagsFromConfig=True
InvalidTagCharacters="\"\',"
+CommonlyReplicatedTags=Not.Declared
+GameplayTagRedirects=(OldTagName="Cue.Brun",NewTagName="Cue.Burning")
+GameplayTagRedirects=(OldTagName="Cue.Burning",NewTagName="Cue.Burn")
+GameplayTagList=(Tag="Cue.Burn",DevComment="Says \"ouch\", (twice), Tag=\"No\" \\")
+GameplayTagList=(Tag="Slot.Off-Hand.2")
GameplayTagList=( DevComment="first", Tag = Slot.Head )
+GameplayTagList=(Tag="Gone.Soon",DevComment="")
-GameplayTagList=(Tag="gone.soon",DevComment="")
+GameplayTagList=(Tag="slot.head",DevComment="again")
"#;
pub const CSV: &str = "---,1,2.5,10\nStats.Might,5,7.25,1200\nStats.Wit,-1,0,0.125\n";
pub const JSON: &str = r#"[
	{ "Name": "Stats.Might", "1": 5, "2.5": 7.25, "10": 1200 },
	{ "10": 0.125, "1": "-1", "2.5": 0, "name": "Stats.Wit" }
]"#;
pub const CONSTANTS: &str = "Stat,Value\nLevel,3\nSpeed,600.5\nTime,-2\n";
pub const TAG_CSV: &str =
    "---,Tag,DevComment\nRow1,\"State.Frozen\",\"Says \"\"brr\"\", twice\nRow9,Not.One\"\nRow2,\"Slot.Head\",\"\"\n";
pub const TAG_JSON: &str = r#"[
	{ "Name": "Row1", "Tag": "State.Frozen", "DevComment": "Cannot move" },
	{ "tag": "Slot.Head", "Name": "Row1" }
]"#;

pub fn with_tags(list: impl AsRef<[u8]>) -> Folder {
    Folder::new().with("game.toml", "game = { format = 1, tag_files = ['import'] }").with("import", list)
}

pub fn with_curves(table: impl AsRef<[u8]>) -> Folder {
    Folder::new().with("game.toml", "game = { format = 1, curve_files = ['import'] }").with("import", table)
}

fn tags(folder: &Folder) -> Vec<String> {
    folder.data().tags.into_iter().map(|tag| tag.name).collect()
}

#[track_caller]
fn assert_warns(folder: &Folder, expected: &str) {
    let report = folder.check();
    let warned = matches!(of_severity(&report, Severity::Warning)[..], [one] if words(one).contains(expected));
    assert!(warned && report.errors() == 0, "expected a warning of {expected:?}:\n{report}");
}

#[test]
fn a_tag_list_declares_removes_and_redirects() {
    for (how, bytes) in savings(TAG_LIST).into_iter().chain([("clean", TAG_LIST.into())]) {
        let folder = with_tags(bytes);
        assert_eq!(folder.check().to_string(), "0 errors, 0 warnings", "{how}");
        assert_eq!(
            tags(&folder),
            ["Cue", "Cue.Burn", "Slot", "Slot.Off-Hand", "Slot.Off-Hand.2", "Slot.Head"],
            "{how}"
        );
        let rules = folder.rules();
        assert_eq!(rules.tag("cue.brun"), rules.tag("Cue.Burn"), "{how}");
    }
}

#[test]
fn lists_edit_each_other_in_order_and_a_redirect_may_lead_to_any_file() {
    let game = "game = { format = 1, tag_files = ['a.ini', 'b.ini'] }\ntags.New = ''\neffects.e.tags = ['Old']";
    let first =
        "+GameplayTagList=(Tag=A)\n+GameplayTagList=(Tag=B)\n+GameplayTagRedirects=(OldTagName=Old,NewTagName=New)";
    let second = "+GameplayTagList=(Tag=C)\n!GameplayTagList=ClearArray\n-GameplayTagList=(Tag=A)\n-GameplayTagList=(Tag=D)\n\
                  +RestrictedGameplayTagList=(bAllowNonRestrictedChildren=False,Tag=\"D\")";
    let folder = Folder::new().with("game.toml", game).with("a.ini", first).with("b.ini", second);
    assert_eq!(tags(&folder), ["B", "D", "New"]);
}

#[test]
fn a_tag_list_of_over_a_megabyte_loads() {
    let list: String =
        (0..20_000).map(|n| format!("+GameplayTagList=(Tag=\"Item.Number{n}\",DevComment=\"An item\")\n")).collect();
    assert!(list.len() > 1 << 20);
    assert_eq!(with_tags(list).rules().tags().len(), 20_001);
}

#[test]
fn a_doubtful_tag_list_says_why() {
    let redirect =
        |old: &str, new: &str| format!("+GameplayTagRedirects=(OldTagName=\"{old}\",NewTagName=\"{new}\")\n");
    for (list, cause) in [
        ("+GameplayTagList=(Tag=\"A".into(), "a quote is never closed"),
        ("+GameplayTagList=(Tag=\"A\",".into(), "expected a field"),
        ("+GameplayTagList=A".into(), "expected `(`"),
        ("+GameplayTagList=(DevComment=\"\")".into(), "exactly one `Tag`"),
        ("+GameplayTagList=(Tag=\"A\")+GameplayTagList=(Tag=\"B\")".into(), "expected the line to end"),
        ("+GameplayTagsList=(Tag=\"A\")".into(), "this looks like a tag"),
        ("+GameplayTagList=(Tag=\"A.\")".into(), "has an empty part"),
        (redirect("A", "A"), "go in a circle"),
        (redirect("A", "B") + &redirect("a", "C"), "redirected to two tags"),
    ] {
        assert_refused(&with_tags(list).check(), cause);
    }
    assert_warns(&with_tags("+GameplayTagTableList=/Game/Tags.Tags"), "engine asset cannot be read");
    assert_warns(&with_tags(redirect("A", "B")), "no file declares `B`");
    assert_warns(&with_tags(redirect("A", "B") + "+GameplayTagList=(Tag=A)"), "is still a tag");
    assert_warns(&with_tags("[Core]\nSpeed=1"), "lists no tags");
}

#[test]
fn a_curve_table_gives_the_same_curves_however_it_is_saved() {
    let typed = [
        JSON,
        ",1,2.5,10\nStats.Might,5,7.25,1200\nStats.Wit,-1,0,.125",
        "Name;1;2,5;10\nStats.Might;5;7,25;1.200\nStats.Wit;−1;0;0,125\n",
        "sep=;\n---;1;2.5;10\nStats.Might;5;7.25;1 200\nStats.Wit;-1;0;0.125\n",
        "---\t1\t2,5\t10\nStats.Might\t5\t7,25\t1200\nStats.Wit\t-1\t0\t0,125\n",
        "\"---\",\"1\",\"2,5\",\"10\"\n\"Stats.Might\",\"5\",\"7,25\",\"1200\"\n\"Stats.Wit\", \"-1\" ,0,\"0,125\"\n",
        "Balance,2026\nStats; by level,,,\n,,,\n--- , 1 , 2.5 , 10,\n,,,\n Stats.Might ,5,7.25,\"1,200\",\n# note\nStats.Wit,-1,0,1.25E-1,",
        ",,10,1,2.5\n,Stats.Might,1200,5,7.25\n,,10,1,2.5\n,Stats.Wit,0.125,-1,0\n",
    ];
    let saved = savings(CSV).into_iter().chain(savings(JSON)).map(|saving| saving.1);
    for table in saved.chain(typed.map(Vec::from)) {
        let folder = with_curves(&table);
        let shown = String::from_utf8_lossy(&table);
        assert_eq!(folder.check().to_string(), "0 errors, 0 warnings", "{shown}");
        let curves: Vec<_> = folder.data().curves.into_iter().map(|curve| (curve.name, curve.keys)).collect();
        let might = ("Stats.Might".into(), vec![[1.0, 5.0], [2.5, 7.25], [10.0, 1200.0]]);
        assert_eq!(curves, [might, ("Stats.Wit".into(), vec![[1.0, -1.0], [2.5, 0.0], [10.0, 0.125]])], "{shown}");
    }
}

#[test]
fn a_table_is_linear_unless_the_game_says_otherwise() {
    let might_at_2 = |folder: &Folder| folder.rules().curve_value(folder.rules().curve("Stats.Might").unwrap(), 2.0);
    assert_eq!(might_at_2(&with_curves(CSV)), Some(6.5));
    let stepped = "game = { format = 1, curve_files = [{ file = 'import', between = 'step' }] }";
    assert_eq!(might_at_2(&with_curves(CSV).with("game.toml", stepped)), Some(5.0));
}

#[test]
fn three_digits_after_a_point_are_a_fraction_in_unreals_own_exports() {
    for table in ["---,1\na,1.250", r#"[{"Name":"a","1":1.250}]"#, "---;1;2\na;1,250;0,5"] {
        assert_eq!(with_curves(table).data().curves[0].keys[0], [1.0, 1.25], "{table}");
    }
}

#[test]
fn a_doubtful_curve_table_says_why() {
    for (table, cause) in [
        ("", "no header with levels"),
        ("---,1,2,3\na,1,2", "`a` has 2 values, but the header has 3 levels"),
        ("---,1,2\na,1,5,2,5", "a decimal comma needs quotes"),
        ("---,1,2\na,,2", "this value is missing"),
        ("---,1,2\na,NaN,2", "`NaN` is not a number"),
        ("---,1,2\na,5%,2", "`5%` is not a number"),
        ("---,1,two\na,1,2\nb,1,2", "`two` is not a number"),
        ("---,1,1\na,1,2\nb,1,2", "level 1 is given twice"),
        ("---;1\na;1,250", "may mean 1250 or 1.25"),
        ("---;1\na;1.250", "may mean 1.25 or 1250"),
        ("---,1\na,\"1,250\"", "may mean 1250 or 1.25"),
        ("---;1;2\na;1,5;2.5", "another decimal sign"),
        ("a,1,2\nb,3,4", "is `a` a curve, or the corner of the header?"),
        ("---,1\na,1\na,2", "curve `a` is defined twice"),
        ("---,1\na,1\n---,2\nb,1", "a second header"),
        (",1\na,1\n,2\nb,1", "the name of this curve is empty"),
        (r#"[{"Name":"a","1":1,}]"#, "invalid JSON"),
        (r#"[{"1":1}]"#, "exactly one `Name`"),
        (r#"[{"Name":null,"1":1}]"#, "a name is a string"),
        (r#"[{"Name":"a"}]"#, "has no keys"),
        (r#"[{"Name":"a","1":null}]"#, "`null` is not a number"),
        (r#"[{"Name":"a","1":1,"1":2}]"#, "level 1 is given twice"),
        (r#"[1, 2]"#, "invalid JSON"),
    ] {
        assert_refused(&with_curves(table).check(), cause);
    }
    assert_warns(&with_curves("---,1\na,1\nTotal,1"), "`Total` is read as a curve");
    assert_warns(&with_curves("a,1,2\n---,1,2\nb,1,2"), "above the header");
    assert_warns(&with_curves("[]"), "has no curves");
}

fn curves(folder: &Folder) -> Vec<(String, Vec<[f32; 2]>)> {
    folder.data().curves.into_iter().map(|curve| (curve.name, curve.keys)).collect()
}

#[test]
fn a_tag_table_gives_the_same_tags_however_it_is_saved() {
    let typed = [
        ",Tag,DevComment,CategoryText\n0,State.Frozen,,A\n0,Slot.Head\n1,state.frozen",
        "sep=;\nDevComment;Name;TAG\nCold, and still;a; State.Frozen \n;;\n;b;Slot.Head\n",
        "Tag\n\n,Name,Tag,DevComment\n,a,State.Frozen\n# b,Not.This\n,Name,Tag,DevComment\n,c,Slot.Head",
        "Name\tTag\tDevComment\na\tState.Frozen\tAs (Tag=A), GameplayTagList=B\nb\tSlot.Head\t5\" wide\n",
        "Tag\nState.Frozen\nSlot.Head",
    ];
    let saved = savings(TAG_CSV).into_iter().chain(savings(TAG_JSON)).map(|saving| saving.1);
    for table in saved.chain(typed.map(Vec::from)) {
        let folder = with_tags(&table);
        let shown = String::from_utf8_lossy(&table);
        assert_eq!(folder.check().to_string(), "0 errors, 0 warnings", "{shown}");
        assert_eq!(tags(&folder), ["State", "State.Frozen", "Slot", "Slot.Head"], "{shown}");
    }
}

#[test]
fn a_list_may_remove_and_redirect_to_the_tags_of_a_table() {
    let game = "game = { format = 1, tag_files = ['a.csv', 'b.ini'] }";
    let list =
        "; Name,Tag\n-GameplayTagList=(Tag=Slot.Head)\n+GameplayTagRedirects=(OldTagName=Ice,NewTagName=State.Frozen)";
    let folder = Folder::new().with("game.toml", game).with("a.csv", TAG_CSV).with("b.ini", list);
    assert_eq!(tags(&folder), ["State", "State.Frozen"]);
    assert_eq!(folder.rules().tag("Ice"), folder.rules().tag("State.Frozen"));
}

#[test]
fn no_tag_is_dropped_in_silence() {
    for (table, cause) in [
        ("---,Tag,DevComment\na,A,\"open\nb,B,\"\"\n", "quote is not closed"),
        ("---,Tag,DevComment\na,A,\"open\nb,B,\"shut\"\n", "quote is not closed"),
        ("---,Tag,Tag\na,A,B", "two `Tag` columns"),
        ("---,Tag\na,A..B", "has an empty part"),
        (r#"[{"Name":"A.B"}]"#, "exactly one `Tag`"),
        (r#"[{"Tag":"A","Tag":"B"}]"#, "exactly one `Tag`"),
        (r#"[{"Tag":null}]"#, "a tag is a string"),
        (r#"[{"Tag":"A"}][{"Tag":"B"}]"#, "invalid JSON"),
        (r#"["A"]"#, "invalid JSON"),
        ("// Exported\n[\n{\"Tag\":\"A\"}]", "invalid JSON"),
    ] {
        assert_refused(&with_tags(table).check(), cause);
    }
    for (file, cause) in [
        ("---,Tag,DevComment\na,A\nB", "this row has no tag"),
        ("---,Tag,DevComment\na,,Cold", "this row has no tag"),
        ("---,Tag,DevComment\nNewRow,\"None\",\"\"", "this row has no tag"),
        ("---,Tag,DevComment\nA.B,Cannot move", "has a space in it"),
        ("---,Tag,DevComment\na,A,,b,B", "more cells than the header"),
        ("a,A.B\n---,Tag\nb,B", "above the header"),
        ("---,Tag\n#1,A\nb,B", "is a note"),
        ("---,Tag,DevComment\n", "lists no tags"),
        ("a,A.B,Cold\nb,B.C,Hot", "whose header has `Tag`"),
        (r#"[{"Tag":""}]"#, "this row has no tag"),
        (r#"[{"Tag":"A"},{}]"#, "row 2 of this table is empty"),
        ("[]", "lists no tags"),
        ("+GameplayTagList=(Tag=A)\n+GameplayTags=B", "looks like a tag"),
        ("+GameplayTagList=(Tag=A)\n+Tags=(DevComment=\"\", tag = B)", "looks like a tag"),
        ("+GameplayTagList=(Tag=A)\n+Redirects=(OldTagName=B,NewTagName=A)", "looks like a redirect"),
    ] {
        assert_warns(&with_tags(file), cause);
    }
}

#[test]
fn a_table_of_constants_gives_the_same_curves_however_it_is_saved() {
    let typed = [
        "---,Damage\nLevel,\"3.000000\"\nSpeed,\"600.500000\"\nTime,\"-2.000000\"",
        "Value,Stat\n3,Level\n600.5,Speed\n-2,Time",
        "Stat,Value,Notes\nLevel,3,checked\nSpeed,600.5\nTime,-2,",
        "Unit,Stat,Value\n,Level,3\ncm/s,Speed,600.5\ns,Time,-2",
        ",Value\nLevel,3\nSpeed,600.5\nTime,-2",
        "Balance;Draft\n\nWhat;Base value\nLevel;3\nSpeed;600,5\nWhat;Base value\nTime;-2",
        "Name,Balance\n,,\n,Stat,Value\n,Level,3\n# fast\n,Speed,600.5\n,Time,-2",
        r#"[{"Name":"Level","Value":3},{"Name":"Speed","Value":600.5},{"Name":"Time","Value":"-2"}]"#,
    ];
    let expected = [("Level", 3.0), ("Speed", 600.5), ("Time", -2.0)];
    let expected = expected.map(|(name, value)| (name.to_owned(), vec![[1.0, value]]));
    for table in savings(CONSTANTS).into_iter().map(|saving| saving.1).chain(typed.map(Vec::from)) {
        let folder = with_curves(&table);
        let shown = String::from_utf8_lossy(&table);
        assert_eq!(folder.check().to_string(), "0 errors, 0 warnings", "{shown}");
        assert_eq!(curves(&folder), expected, "{shown}");
    }
}

#[test]
fn words_above_a_header_of_levels_are_a_title() {
    for table in ["Stat,Value\n---,5\na,7", "Name,Balance\nName,5\na,7", "Balance,Draft\n\nTable\n,5\na,7"] {
        assert_eq!(with_curves(table).check().to_string(), "0 errors, 0 warnings", "{table}");
        assert_eq!(curves(&with_curves(table)), [("a".to_owned(), vec![[5.0, 7.0]])], "{table}");
    }
    assert_eq!(curves(&with_curves("Base,Draft\nLevel,5\na,7")), [("a".to_owned(), vec![[5.0, 7.0]])]);
    let spanning = with_curves("Stat,Value\nLevel,1,5\na,7,8");
    assert_eq!(curves(&spanning), [("a".to_owned(), vec![[1.0, 7.0], [5.0, 8.0]])]);
}

#[test]
fn no_curve_is_dropped_in_silence() {
    for (table, cause) in [
        ("Reach,150\nSpeed,600", "add `Name,Value` above"),
        ("Mode,Fast\nSpeed,600", "add `Name,Value` above"),
        ("Stat,Value\nMode,Fast\nSpeed,600", "`Fast` is not a number"),
        ("Stat,Value\nKey,Space\nSpeed,600", "`Space` is not a number"),
        ("Stat,Value\na,1\n,2\nb,3", "the name of this curve is empty"),
        ("Stat,Value\na,1\nb", "`b` has 0 values, but a constant has one"),
        ("Stat,Value\na,1,5", "a decimal comma needs quotes"),
        ("Stat,Value,Notes\na,1,5", "2 columns of values"),
        ("Value,Stat\n1,a\n2", "the name of this curve is empty"),
        ("Stat,Value\na,1\na,2", "curve `a` is defined twice"),
        ("Level,Experience\n1,100\n2,250", "run down its first column"),
        ("---,BaseValue,MinValue\nSet.Health,100,0", "2 columns of values, and no levels"),
        ("---,1\na,1\n# note,\"open\nb,2\nc,3", "quote is not closed"),
        (r#"[{"Name":"1","Experience":100}]"#, "`Experience` is not a number"),
        (r#"[{"Name":"a","Value":1,"2":1}]"#, "`Value` is not a number"),
    ] {
        assert_refused(&with_curves(table).check(), cause);
    }
    for (table, cause) in [
        ("Level,3\nSpeed,600", "read as the header of levels"),
        ("Stat,Value\n,3\nSpeed,600", "read as the header of levels"),
        ("Stat,Least,Most\nLevel,1,60\nSpeed,300,600", "read as the header of levels"),
        ("Level,1,2\nLevel,1,2\na,1,2", "repeats the header"),
        ("a,1,2\n---,1,2,3\nb,1,2,3", "above the header"),
        (",a,1\n,---,1\n,b,1", "above the header"),
        ("a,1\nStat,Value\nb,1", "above the header"),
        ("Stat,Value,Notes\na,1,\"big\nb,2,x\nc,3,6\"\nd,4,y", "lines that look like rows"),
        ("---,1\n#REF!,1\nb,1\n# old,1\n#Total,2", "`#REF!` starts with `#`"),
        (r#"[{},{"Name":"a","1":1}]"#, "row 1 of this table is empty"),
    ] {
        assert_warns(&with_curves(table), cause);
    }
}

#[test]
fn a_prefix_keeps_tables_with_the_same_rows_apart() {
    let game = |files: &str| with_curves("---,1\na,1").with("game.toml", format!("game.curve_files = [{files}]"));
    let apart = game("'import', { file = 'import', prefix = 'B.' }, { file = 'import', prefix = 'C_' }");
    assert_eq!(curves(&apart).into_iter().map(|curve| curve.0).collect::<Vec<_>>(), ["a", "B.a", "C_a"]);

    assert_refused(&game("'import', { file = 'import', prefix = '' }").check(), "import:2; a `prefix`");
    assert_refused(&game("{ file = 'import', prefix = '\"' }").check(), "this prefix may not have");
    let nameless = game("{ file = 'import', prefix = 'B.' }").with("import", "---,1\n,1");
    assert_refused(&nameless.check(), "the name of this curve is empty");
}

#[test]
fn an_error_in_a_table_points_at_its_cell() {
    let report = with_curves("Title\r\n\r\n---,1,2,3\r\n\"é\",\"1\",1,one\r\n").check();
    let error = &report.diagnostics()[0];
    assert_eq!((error.line(), error.column()), (Some(4), Some(11)), "{report}");
}

#[test]
fn a_note_beside_a_constant_in_json_is_ignored() {
    let [plain, noted] = [r#"[{"Name":"a","Value":2}]"#, r#"[{"Name":"a","Value":2,"Note":"was 3"}]"#];
    assert_eq!(curves(&with_curves(noted)), curves(&with_curves(plain)));
}
