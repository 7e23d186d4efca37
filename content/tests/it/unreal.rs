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
        let (folder, shown) = (with_curves(&table), String::from_utf8_lossy(&table));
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

#[test]
fn an_error_in_a_table_points_at_its_cell() {
    let report = with_curves("Title\r\n\r\n---,1,2,3\r\n\"é\",\"1\",1,one\r\n").check();
    let error = &report.diagnostics()[0];
    assert_eq!((error.line(), error.column()), (Some(4), Some(11)), "{report}");
}
