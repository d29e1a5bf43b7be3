using System;
using System.Buffers.Binary;

namespace Game
{
    /// <summary>What the client and the server share: players walk on a plane, one input a tick.</summary>
    internal static class Rules
    {
        public const double Tick = 1.0 / 60;
        public const int SnapshotEvery = 3;
        public const double StrideMetres = 0.125;
        /// <summary>A client sends its newest sequence, and then up to this many inputs that end with it.</summary>
        public const int Window = 32;
        /// <summary>An input is a number from 0 to 8: one of three ways along each axis.</summary>
        public const byte Stand = 4;

        public static byte InputFor(double x, double y) => (byte)(Way(x) + 1 + (3 * (Way(y) + 1)));

        /// <summary>Positions count strides, so that prediction is exact.</summary>
        public static (int X, int Y) Walk((int X, int Y) from, byte input) => (from.X + (input % 3) - 1, from.Y + (input / 3) - 1);

        private static int Way(double move) => Math.Abs(move) < 0.3 ? 0 : Math.Sign(move);
    }

    internal struct Snapshot
    {
        public const int Size = 5 * sizeof(int);

        /// <summary>The sequence that the server ran last, and the position after it.</summary>
        public int Ran;
        public (int X, int Y) Position;
        /// <summary>How many inputs it holds beyond that, and how many ticks have lacked one so far.</summary>
        public int Waiting, Starved;

        public static Snapshot Read(byte[] packet) => new Snapshot
        {
            Ran = Wire.Read(packet, 0),
            Position = (Wire.Read(packet, 1), Wire.Read(packet, 2)),
            Waiting = Wire.Read(packet, 3),
            Starved = Wire.Read(packet, 4),
        };

        public void Write(byte[] packet)
        {
            Wire.Write(packet, 0, Ran);
            Wire.Write(packet, 1, Position.X);
            Wire.Write(packet, 2, Position.Y);
            Wire.Write(packet, 3, Waiting);
            Wire.Write(packet, 4, Starved);
        }
    }

    internal static class Wire
    {
        public static int Read(byte[] packet, int field) => BinaryPrimitives.ReadInt32LittleEndian(packet.AsSpan(field * sizeof(int)));

        public static void Write(byte[] packet, int field, int value) => BinaryPrimitives.WriteInt32LittleEndian(packet.AsSpan(field * sizeof(int)), value);
    }
}
