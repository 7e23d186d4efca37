using System;

namespace Portent
{
    /// <summary>
    /// How to connect. With neither <see cref="Fingerprint"/> nor <see cref="Roots"/>, the server is not verified,
    /// and must be on this machine.
    /// </summary>
    public sealed class ClientOptions
    {
        /// <summary>The admission token.</summary>
        public string Token { get; set; }

        /// <summary>Accepts only the certificate with this SHA-256 fingerprint, as the server prints it.</summary>
        public string Fingerprint { get; set; }

        /// <summary>Accepts a certificate for the server's name that leads to a root in this PEM text.</summary>
        public string Roots { get; set; }

        /// <summary>The name to expect in the certificate, if it is not the address's host.</summary>
        public string ServerName { get; set; }

        /// <summary>What <see cref="Rules.Save"/> gave earlier. Outdated bytes only cost a download.</summary>
        public byte[] CachedRules { get; set; }

        /// <summary>Datagrams in a second, from 5 to the tick rate. 0 is the server's send rate.</summary>
        public uint SendRate { get; set; }

        /// <summary>Whether the player's entity is shown as predicted, or as confirmed.</summary>
        public bool Prediction { get; set; } = true;

        /// <summary>Whether a broken connection is made again.</summary>
        public bool Reconnect { get; set; } = true;

        /// <summary>The game's own <c>portent_connect</c>, if it adds shared extensions or a level in Rust.</summary>
        public Func<IntPtr, IntPtr, Result> Connect { get; set; }
    }
}
