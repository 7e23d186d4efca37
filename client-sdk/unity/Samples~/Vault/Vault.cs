using System;

namespace Portent.Samples
{
    /// <summary>
    /// Plays client-sdk/c/examples/vault.toml. The shield is confirmed. The fireball is rolled back, because only the
    /// server knows that the chest stuns. In a MonoBehaviour, call Frame from Update and Dispose from OnDestroy.
    /// </summary>
    public sealed class Vault : IDisposable
    {
        private readonly Client client;
        private readonly Action<string> log;
        private AbilityId shield, openChest, fireball;
        private AttributeId mana;

        public Vault(string address, string fingerprint, Action<string> log)
        {
            client = new Client(address, new ClientOptions { Fingerprint = fingerprint });
            this.log = log;
        }

        public void Frame()
        {
            client.Update();
            while (client.PollEvent(out ClientEvent e))
            {
                switch (e.Kind)
                {
                    case EventKind.Joined:
                        shield = client.Rules.Ability("shield");
                        openChest = client.Rules.Ability("open_chest");
                        fireball = client.Rules.Ability("fireball");
                        mana = client.Rules.Attribute("mana");
                        client.Activate(shield);
                        break;
                    case EventKind.Issued:
                        if (!e.Predicted || e.Ability == openChest) break;
                        log($"{client.Rules.Name(e.Ability)} predicted, mana {client.Me.Attribute(mana)}");
                        break;
                    case EventKind.Confirmed:
                        if (e.Ability != shield) break;
                        log($"shield confirmed, {client.Me.Cooldown(shield)?.Duration} s cooldown");
                        client.Activate(openChest);
                        client.Activate(fireball);
                        break;
                    case EventKind.Rejected:
                    case EventKind.Closed:
                        log(client.EventText);
                        break;
                    case EventKind.RolledBack:
                        log($"rolled back, mana {client.Me.Attribute(mana)}");
                        break;
                }
            }
        }

        public void Dispose() => client.Dispose();
    }
}
