using System;

namespace Portent
{
    public partial struct Vec3
    {
        /// <summary>The vector with these parts.</summary>
        public Vec3(float x, float y, float z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        /// <inheritdoc/>
        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");

#if UNITY_5_3_OR_NEWER
        /// <summary>Unity's vector with the same parts.</summary>
        public static implicit operator UnityEngine.Vector3(Vec3 v) => new UnityEngine.Vector3(v.X, v.Y, v.Z);

        /// <summary>Portent's vector with the same parts.</summary>
        public static implicit operator Vec3(UnityEngine.Vector3 v) => new Vec3(v.x, v.y, v.z);
#endif
    }
}
