using System;
using System.Runtime.InteropServices;

namespace Portent
{
    internal static partial class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "portent_c";
#endif

        [DllImport(Library, EntryPoint = "portent_destroy", CallingConvention = CallingConvention.Cdecl)]
        internal static extern Result DestroyAt(IntPtr client);
    }

    /// <summary>A PortentClient in memory that the collector does not move. It is never freed during a call.</summary>
    internal sealed class ClientHandle : SafeHandle
    {
        internal const int Size = 512;

        internal ClientHandle() : base(IntPtr.Zero, true)
        {
            SetHandle(Marshal.AllocHGlobal(Size));
            Marshal.Copy(new byte[Size], 0, handle, Size);
        }

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Native.DestroyAt(handle);
            Marshal.FreeHGlobal(handle);
            return true;
        }
    }
}
