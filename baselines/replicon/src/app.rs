//! A Bevy app with nothing in it but one end of replication.

use std::time::Duration;

use bevy::{
    app::PluginGroupBuilder,
    prelude::*,
    state::app::StatesPlugin,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_replicon::prelude::*;
use portent_workload::TICK_RATE;

use crate::{
    Options,
    layout::{Centimetres, Position},
};

pub fn server(options: &Options) -> App {
    let plugins = plugins().set(ServerPlugin::new(PostUpdate));
    let mut app = new(options, plugins.disable::<ClientPlugin>().disable::<ClientMessagePlugin>());
    app.world_mut().resource_mut::<NextState<ServerState>>().set(ServerState::Running);
    app.update();
    app
}

pub fn client(options: &Options) -> App {
    let mut app = new(options, plugins().disable::<ServerPlugin>().disable::<ServerMessagePlugin>());
    app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
    app.update();
    app
}

fn plugins() -> PluginGroupBuilder {
    RepliconPlugins.set(RepliconSharedPlugin { auth_method: AuthMethod::None })
}

fn new(options: &Options, plugins: PluginGroupBuilder) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, plugins))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / TICK_RATE))
        .insert_resource(Time::<Fixed>::from_hz(TICK_RATE.into()));
    options.layout.register(&mut app);
    if options.quantize {
        app.replicate_as::<Position, Centimetres>();
    } else {
        app.replicate::<Position>();
    }
    app.finish();
    app
}
