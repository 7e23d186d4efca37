//! Components that run actions at a step of the effect's life.

use super::Component;
use crate::{
    Removal, ScopeMut,
    rules::{OnApply, OnChange, OnRemoval},
};

impl Component for OnApply {
    fn applied(&self, scope: &mut ScopeMut<'_>) {
        scope.sim.run_block(&mut scope.frame.clone(), Some(self.0));
    }
}

impl Component for OnChange {
    fn stacks_changed(&self, scope: &mut ScopeMut<'_>, _: u32, _: u32) {
        scope.sim.run_block(&mut scope.frame.clone(), self.on_stack);
    }

    fn inhibited(&self, scope: &mut ScopeMut<'_>) {
        scope.sim.run_block(&mut scope.frame.clone(), self.on_inhibit);
    }

    fn resumed(&self, scope: &mut ScopeMut<'_>) {
        scope.sim.run_block(&mut scope.frame.clone(), self.on_resume);
    }
}

impl Component for OnRemoval {
    fn removed(&self, scope: &mut ScopeMut<'_>, reason: Removal) {
        let first = match reason {
            Removal::Despawned => return,
            Removal::Expired => self.on_expire,
            _ => self.on_interrupt,
        };
        let mut frame = scope.frame.clone();
        scope.sim.run_block(&mut frame, first);
        scope.sim.run_block(&mut frame, self.on_end);
    }
}
