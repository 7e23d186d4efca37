using System;
using System.Collections;
using System.Collections.Generic;

namespace Portent
{
    /// <summary>A list that is read from the client as it is walked. <c>foreach</c> allocates nothing.</summary>
    public struct Items<T> : IEnumerable<T>, IEnumerator<T> where T : struct
    {
        internal delegate Result Reader(ClientHandle client, EntityId entity, uint index, ref T item);

        private readonly Client client;
        private readonly EntityId entity;
        private readonly Reader read;
        private uint index;
        private T item;

        internal Items(Client client, EntityId entity, T sized, Reader read)
        {
            this.client = client;
            this.entity = entity;
            this.read = read;
            index = 0;
            item = sized;
        }

        /// <inheritdoc/>
        public T Current => item;

        object IEnumerator.Current => item;

        /// <summary>Begins a walk.</summary>
        public Items<T> GetEnumerator() => this;

        /// <inheritdoc/>
        public bool MoveNext() => client.Found(read(client.Handle, entity, index++, ref item));

        /// <inheritdoc/>
        public void Dispose() { }

        void IEnumerator.Reset() => throw new NotSupportedException();

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => this;

        IEnumerator IEnumerable.GetEnumerator() => this;
    }
}
