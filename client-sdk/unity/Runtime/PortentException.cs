using System;

namespace Portent
{
    /// <summary>The library refused a call.</summary>
    public sealed class PortentException : Exception
    {
        internal PortentException(Result result, string message) : base(message)
        {
            Result = result;
        }

        /// <summary>The kind of error.</summary>
        public Result Result { get; }
    }
}
