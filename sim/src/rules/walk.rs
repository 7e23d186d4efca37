//! Finds every id in a piece of the rules.
//!
//! It rides on `Serialize`, so a field that is added later cannot be forgotten by validation or linking.

use std::fmt;

use serde::{Serialize, ser};

use super::RulesData;
use crate::id::{AnyId, QueryId};

/// Calls `visit` with each id that `value` holds. Returns whether all its numbers are finite.
pub fn each_id(value: &(impl Serialize + ?Sized), mut visit: impl FnMut(AnyId)) -> bool {
    walk(value, &mut |id, _| visit(id))
}

/// Calls `visit` with the `source_tags` of each effect query that `value` holds, wherever that stands.
pub(super) fn each_source_query(value: &impl Serialize, mut visit: impl FnMut(QueryId)) {
    walk(value, &mut |id, field| {
        if let (AnyId::QueryId(query), "source_tags") = (id, field) {
            visit(query);
        }
    });
}

fn walk(value: &(impl Serialize + ?Sized), visit: &mut dyn FnMut(AnyId, &'static str)) -> bool {
    let mut walker = Walker { visit, newtype: "", field: "", finite: true };
    value.serialize(&mut walker).is_ok() && walker.finite
}

impl RulesData {
    /// As [`each_id`], and also within the expressions, queries, snapshots and actions that those ids name.
    /// The data must be valid, or this may not end.
    pub fn each_id_within(&self, value: &(impl Serialize + ?Sized), visit: &mut dyn FnMut(AnyId)) {
        each_id(value, |id| {
            visit(id);
            match id {
                AnyId::ExprId(id) => self.each_id_within(&self.exprs[id.index()], visit),
                AnyId::QueryId(id) => self.each_id_within(&self.queries[id.index()], visit),
                AnyId::BlockId(id) => self.each_id_within(&self.blocks[id.index()], visit),
                AnyId::SnapshotId(id) => self.each_id_within(&self.snapshots[id.index()], visit),
                _ => {}
            }
        });
    }
}

struct Walker<'a> {
    /// Takes each id, and the name of the innermost field that holds it.
    visit: &'a mut dyn FnMut(AnyId, &'static str),
    /// The name of the newtype whose content comes next.
    newtype: &'static str,
    field: &'static str,
    /// Whether every number so far was finite.
    finite: bool,
}

type Done = Result<(), fmt::Error>;

macro_rules! leaves {
    ($($method:ident($($argument:ty),*);)*) => {$(
        fn $method(self, $(_: $argument),*) -> Done {
            Ok(())
        }
    )*};
}

macro_rules! branches {
    ($($method:ident($($argument:ty),*) -> $kind:ident;)*) => {$(
        type $kind = Self;

        fn $method(self, $(_: $argument),*) -> Result<Self, fmt::Error> {
            Ok(self)
        }
    )*};
}

impl ser::Serializer for &mut Walker<'_> {
    type Ok = ();
    type Error = fmt::Error;

    leaves! {
        serialize_bool(bool); serialize_char(char); serialize_str(&str); serialize_bytes(&[u8]); serialize_f64(f64);
        serialize_i8(i8); serialize_i16(i16); serialize_i32(i32); serialize_i64(i64);
        serialize_u8(u8); serialize_u16(u16); serialize_u64(u64);
        serialize_none(); serialize_unit(); serialize_unit_struct(&'static str);
        serialize_unit_variant(&'static str, u32, &'static str);
    }

    branches! {
        serialize_seq(Option<usize>) -> SerializeSeq;
        serialize_map(Option<usize>) -> SerializeMap;
        serialize_tuple(usize) -> SerializeTuple;
        serialize_tuple_struct(&'static str, usize) -> SerializeTupleStruct;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> SerializeTupleVariant;
        serialize_struct(&'static str, usize) -> SerializeStruct;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> SerializeStructVariant;
    }

    fn serialize_u32(self, raw: u32) -> Done {
        if let Some(id) = AnyId::from_type_name(self.newtype, raw) {
            (self.visit)(id, self.field);
        }
        Ok(())
    }

    fn serialize_f32(self, number: f32) -> Done {
        self.finite &= number.is_finite();
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Done {
        self.newtype = name;
        value.serialize(&mut *self)?;
        self.newtype = "";
        Ok(())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, _: &str, value: &T) -> Done {
        value.serialize(self)
    }
}

macro_rules! lists {
    ($($kind:ident { $($method:ident),* })*) => {$(
        impl ser::$kind for &mut Walker<'_> {
            type Ok = ();
            type Error = fmt::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
                value.serialize(&mut **self)
            })*

            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

lists! {
    SerializeSeq { serialize_element }
    SerializeMap { serialize_key, serialize_value }
    SerializeTuple { serialize_element }
    SerializeTupleStruct { serialize_field }
    SerializeTupleVariant { serialize_field }
}

macro_rules! records {
    ($($kind:ident),*) => {$(
        impl ser::$kind for &mut Walker<'_> {
            type Ok = ();
            type Error = fmt::Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Done {
                let outer = std::mem::replace(&mut self.field, name);
                value.serialize(&mut **self)?;
                self.field = outer;
                Ok(())
            }

            fn end(self) -> Done {
                Ok(())
            }
        }
    )*};
}

records!(SerializeStruct, SerializeStructVariant);
