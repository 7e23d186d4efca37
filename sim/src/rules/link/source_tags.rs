//! Which of its source's tags a spec must remember.

use super::sort_unique;
use crate::{
    id::*,
    rules::{RulesData, walk::each_source_query},
};

/// The tags that some `source_tags` query asks about, in order of id. One that descends from another is left out,
/// since that one covers it. `tag_ends` has, for each tag, the index after its last descendant.
pub(super) fn watched(data: &RulesData, tag_ends: &[u32]) -> Vec<TagId> {
    let mut tags = Vec::new();
    each_source_query(data, |query| {
        data.each_id_within(&query, &mut |id| {
            if let AnyId::TagId(tag) = id {
                tags.push(tag);
            }
        });
    });
    sort_unique(&mut tags);
    tags.dedup_by(|later, kept| later.index() < tag_ends[kept.index()] as usize);
    tags
}
