//! The five ways to declare a piece of syntax.
//!
//! A field's name is its key, less a trailing `_` where that is a Rust keyword. A field is required unless it is an
//! `Option`, and its comment is its description in the schema.

/// A table with fixed keys.
macro_rules! table {
    ($(
        $(#[doc = $doc:literal])*
        pub struct $name:ident { $($(#[doc = $field_doc:literal])* $field:ident: $type:ty,)* }
    )*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone)]
        pub struct $name {
            $($(#[doc = $field_doc])* pub $field: $type,)*
        }

        impl Syntax for $name {
            fn expected() -> Vec<String> {
                vec!["a table".into()]
            }

            fn fits(toml: &DeValue) -> bool {
                toml.is_table()
            }

            fn read(value: Value, problems: &mut Problems) -> Option<Self> {
                let mut keys = Keys::new(value, problems);
                $(let $field = <$type>::extract(key!($field), &mut keys);)*
                keys.finish();
                Some(Self { $($field: $field?,)* })
            }

            fn schema(definitions: &mut Definitions) -> Json {
                definitions.define(stringify!($name), concat!($($doc),*), |definitions| {
                    Shapes::all([$(<$type>::shapes(key!($field), concat!($($field_doc),*), definitions)),*]).schema()
                })
            }
        }

        impl Inherit for $name {
            fn inherit(&mut self, parent: &Self) {
                $(Field::inherit(&mut self.$field, &parent.$field);)*
            }
        }
    )*};
}

/// Keys that go together within some table. The first shows that the group is there.
macro_rules! group {
    ($(
        $(#[doc = $doc:literal])*
        pub struct $name:ident { $($(#[doc = $field_doc:literal])* $field:ident: $type:ty,)* }
    )*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone)]
        pub struct $name {
            $($(#[doc = $field_doc])* pub $field: $type,)*
        }

        impl Field for $name {
            fn leads(_: &'static str) -> Vec<&'static str> {
                // Only the first field's are wanted. Closures keep the others from being worked out.
                let of_each_field = [$(|| <$type>::leads(key!($field))),*];
                of_each_field[0]()
            }

            fn extract(_: &'static str, keys: &mut Keys) -> Option<Self> {
                $(let $field = <$type>::extract(key!($field), keys);)*
                Some(Self { $($field: $field?,)* })
            }

            fn shapes(_: &'static str, _: &str, definitions: &mut Definitions) -> Shapes {
                Shapes::all([$(<$type>::shapes(key!($field), concat!($($field_doc),*), definitions)),*])
            }
        }
    )*};
}

/// Keys or groups of which a table has exactly one.
macro_rules! one_of {
    ($(
        $(#[doc = $doc:literal])*
        pub enum $name:ident as $what:literal {
            $($(#[doc = $variant_doc:literal])* $key:ident => $variant:ident($type:ty),)*
        }
    )*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone)]
        #[allow(clippy::large_enum_variant, reason = "syntax is read once and dropped")]
        pub enum $name {
            $($(#[doc = $variant_doc])* $variant($type),)*
        }

        impl Field for $name {
            fn leads(_: &'static str) -> Vec<&'static str> {
                [$(<$type>::leads(key!($key))),*].concat()
            }

            fn extract(key: &'static str, keys: &mut Keys) -> Option<Self> {
                let lead = keys.one_of($what, &Self::leads(key))?;
                $(if <$type>::leads(key!($key)).contains(&lead) {
                    return <$type>::extract(key!($key), keys).map(Self::$variant);
                })*
                None
            }

            fn shapes(_: &'static str, _: &str, definitions: &mut Definitions) -> Shapes {
                Shapes::any([$(<$type>::shapes(key!($key), concat!($($variant_doc),*), definitions)),*])
            }
        }
    )*};
}

/// A value with several forms, told apart by their kinds: a string, a table, a list.
macro_rules! either {
    ($($(#[doc = $doc:literal])* pub enum $name:ident { $($variant:ident($type:ty),)* })*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone)]
        #[allow(clippy::large_enum_variant, reason = "syntax is read once and dropped")]
        pub enum $name {
            $($variant($type),)*
        }

        impl Syntax for $name {
            fn expected() -> Vec<String> {
                [$(<$type>::expected()),*].concat()
            }

            fn fits(toml: &DeValue) -> bool {
                $(<$type>::fits(toml))||*
            }

            fn read(value: Value, problems: &mut Problems) -> Option<Self> {
                $(if <$type>::fits(value.get()) {
                    return <$type>::read(value, problems).map(Self::$variant);
                })*
                None
            }

            fn schema(definitions: &mut Definitions) -> Json {
                definitions.define(stringify!($name), concat!($($doc),*), |definitions| {
                    serde_json::json!({ "anyOf": [$(<$type>::schema(definitions)),*] })
                })
            }
        }
    )*};
}

/// One of a few words. It declares an enum, or gives words to the variants of one that exists.
macro_rules! choice {
    ($(pub enum $name:ident { $($word:literal => $variant:ident,)* })*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($variant,)*
        }

        choice! { impl $name { $($word => $variant,)* } }
    )*};
    ($(impl $name:ty { $($word:literal => $variant:ident,)* })*) => {$(
        impl Syntax for $name {
            fn expected() -> Vec<String> {
                vec![$(format!("{:?}", $word)),*]
            }

            fn fits(toml: &DeValue) -> bool {
                toml.is_str()
            }

            fn read(value: Value, problems: &mut Problems) -> Option<Self> {
                match value.get().as_str()?.trim() {
                    $($word => Some(Self::$variant),)*
                    other => {
                        problems.unknown(value.span(), "choice", other, [$($word),*]);
                        None
                    }
                }
            }

            fn schema(_: &mut Definitions) -> Json {
                // A variant that has no word fails to compile here.
                let word = |choice: Self| match choice {
                    $(Self::$variant => $word,)*
                };
                serde_json::json!({ "enum": [$(word(Self::$variant)),*] })
            }
        }
    )*};
}

macro_rules! key {
    ($field:ident) => {
        stringify!($field).trim_end_matches('_')
    };
}
