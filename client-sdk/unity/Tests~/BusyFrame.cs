using Portent;

/// <summary>A game's frame: input, events, messages, names, and a walk over every list.</summary>
internal sealed class BusyFrame
{
    private readonly Client client;
    private readonly byte[] message = { 1, 2, 3 };
    private int frames;

    internal BusyFrame(Client client)
    {
        this.client = client;
        client.Activate(client.Rules.Ability("shield"));
        client.Activate(client.Rules.Ability("fireball"));
    }

    internal int Echoes { get; private set; }

    internal float Seen { get; private set; }

    internal void Run()
    {
        var rules = client.Rules;
        client.Update();
        client.SetMovement(new Vec3(0, 0, 0.1f), new Vec3(1, 0, 0));
        if (frames++ % 20 == 0)
        {
            client.Release(rules.Input("aim"));
            client.Press(rules.Input("aim"));
            client.Activate(rules.Ability("shield"));
            client.SendMessage(message);
        }
        while (client.PollEvent(out ClientEvent e))
        {
            if (e.Kind == EventKind.Message && client.EventMessage.Count == message.Length) Echoes++;
            if (e.Kind == EventKind.Refused) Seen += client.EventText.Length;
            foreach (var total in client.EventTotals) Seen += total.Amount;
        }
        foreach (var info in client.Entities)
        {
            var entity = client[info.Id];
            foreach (var attribute in entity.Attributes) Seen += attribute.Current;
            foreach (var tag in entity.Tags) Seen += rules.Name(tag.Tag).Length;
            foreach (var effect in entity.Effects) Seen += rules.EffectUi(effect.Effect, "name")?.Length ?? 0;
            foreach (var cue in entity.Cues) Seen += cue.Magnitude;
            foreach (var grant in entity.Grants) Seen += entity.Cooldown(grant.Ability)?.Remaining ?? 0;
            foreach (var run in entity.Runs) Seen += run.Elapsed + entity.RunState(0).Length;
        }
        foreach (var spawn in client.Spawns) Seen += spawn.Radius;
        Seen += client.Stats.Rtt + client.Status.PendingKeys + (client.Confirmed.Info?.Height ?? 0);
    }
}
