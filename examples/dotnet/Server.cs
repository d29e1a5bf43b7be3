using System;
using System.Collections.Generic;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using Loadbot;

namespace Game
{
    /// <summary>
    /// Runs one input a tick for each player. When one has not come in time it repeats the last,
    /// and the client, which predicted otherwise, is corrected.
    /// </summary>
    internal sealed class Server : IDisposable
    {
        private const double TimeoutSeconds = 2;
        private readonly Socket socket = new Socket(AddressFamily.InterNetwork, SocketType.Dgram, ProtocolType.Udp) { ReceiveBufferSize = 4 << 20 };
        private readonly byte[] packet = new byte[sizeof(int) + Rules.Window];
        private readonly Dictionary<EndPoint, Player> byAddress = new Dictionary<EndPoint, Player>();
        // In the order of joining, since that of a table would depend on their ports.
        private readonly List<Player> players = new List<Player>();

        public Server(int port) => socket.Bind(new IPEndPoint(IPAddress.Loopback, port));

        public void Dispose() => socket.Dispose();

        public void Run()
        {
            Kit.Process.Count("inputs_repeated", 0);
            for (var due = Program.Now; ; Thread.Sleep(1))
            {
                Receive();
                for (; due <= Program.Now; due += Rules.Tick)
                    Tick(Program.Now);
                Kit.Update();
            }
        }

        private void Receive()
        {
            EndPoint from = new IPEndPoint(IPAddress.Any, 0);
            while (socket.Poll(0, SelectMode.SelectRead))
            {
                var size = socket.ReceiveFrom(packet, ref from);
                if (size < sizeof(int))
                    continue;
                var newest = Wire.Read(packet, 0);
                if (!byAddress.TryGetValue(from, out var player))
                    players.Add(byAddress[from] = player = new Player(from, newest));
                player.Receive(newest, packet.AsSpan(sizeof(int), size - sizeof(int)), Program.Now);
            }
        }

        private void Tick(double now)
        {
            players.RemoveAll(player => now - player.HeardAt > TimeoutSeconds && byAddress.Remove(player.Address));
            foreach (var player in players)
            {
                var snapshot = player.Tick(now);
                if (snapshot.Ran % Rules.SnapshotEvery == 0)
                {
                    snapshot.Write(packet);
                    socket.SendTo(packet, Snapshot.Size, SocketFlags.None, player.Address);
                }
            }
        }
    }

    internal sealed class Player
    {
        // loadbot knows which of its bots has this address.
        private readonly Reporter reporter;
        private readonly Queue<(int Sequence, byte Input, double ArrivedAt)> waiting = new Queue<(int, byte, double)>();
        private Snapshot state;
        private byte input = Rules.Stand;
        private int newest;

        public Player(EndPoint address, int firstSequence)
        {
            Address = address;
            reporter = Kit.Peer($"{address}");
            state.Ran = firstSequence - 1;
        }

        public EndPoint Address { get; }

        public double HeardAt { get; private set; }

        public void Receive(int last, ReadOnlySpan<byte> inputs, double now)
        {
            var first = last - inputs.Length + 1;
            for (var sequence = Math.Max(first, Math.Max(state.Ran, newest) + 1); sequence <= last; sequence++)
                waiting.Enqueue((sequence, inputs[sequence - first], now));
            (newest, HeardAt) = (Math.Max(newest, last), now);
        }

        public Snapshot Tick(double now)
        {
            state.Ran++;
            reporter.Count("player_ticks");
            if (waiting.TryPeek(out var next) && next.Sequence == state.Ran)
            {
                input = waiting.Dequeue().Input;
                reporter.Observe("input_queue_delay", Math.Round(1000 * (now - next.ArrivedAt), 1));
            }
            else
            {
                state.Starved++;
                reporter.Count("inputs_repeated");
            }
            state.Position = Rules.Walk(state.Position, input);
            state.Waiting = newest - state.Ran;
            return state;
        }
    }
}
