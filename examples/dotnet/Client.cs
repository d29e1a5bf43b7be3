using System;
using System.Globalization;
using System.Net;
using System.Net.Sockets;
using Loadbot;

namespace Game
{
    /// <summary>
    /// One player's client. It predicts where each input takes it, and runs a little fast or slow to keep as many inputs
    /// waiting at the server as its buffer says. The buffer grows each time that the server goes without, and then decays.
    /// </summary>
    internal sealed class Client : IDisposable
    {
        private const int History = 256;
        private const double MinBuffer = 0.5, MaxBuffer = 10;
        private const double MaxDilation = 0.08, DilationPerInput = 0.03;
        // A client that is this many inputs off jumps, and then waits a second to see the effect.
        private const int ResyncInputs = 8;
        private static readonly double BufferDecay = double.Parse(Kit.Var("buffer_decay") ?? "0.5", CultureInfo.InvariantCulture);

        private readonly Bot bot;
        private readonly Socket socket = new Socket(AddressFamily.InterNetwork, SocketType.Dgram, ProtocolType.Udp) { Blocking = false };
        private readonly byte[] packet = new byte[sizeof(int) + Rules.Window];
        // What was done and predicted on each recent tick, by sequence.
        private readonly byte[] inputs = new byte[History];
        private readonly (int X, int Y)[] predicted = new (int, int)[History];
        private int newest, confirmed, starved;
        private double due, dilation, resyncAfter, buffer = MinBuffer;

        public Client(Bot bot)
        {
            this.bot = bot;
            socket.Connect(IPAddress.Parse(bot.Host), bot.Port);
            due = Program.Now + (new Random(bot.Seed).NextDouble() * Rules.Tick);
            bot.Count("corrections", 0);
        }

        public void Dispose() => socket.Dispose();

        /// <summary>Returns false once the bot has left.</summary>
        public bool Frame(double now)
        {
            if (bot.Stopped)
            {
                Dispose();
                bot.Left();
                return false;
            }
            if (now < due)
                return true;
            while (socket.Receive(packet, 0, packet.Length, SocketFlags.None, out _) == Snapshot.Size)
                Take(Snapshot.Read(packet), now);
            for (; due <= now; due += Rules.Tick / (1 + dilation))
                Step();
            SendInputs();
            return true;
        }

        private void Step()
        {
            var move = bot.NextStep(Look).Move;
            newest++;
            inputs[newest % History] = confirmed == 0 ? Rules.Stand : Rules.InputFor(move.X, move.Y);
            Predict(newest);
        }

        private View Look()
        {
            var (x, y) = predicted[newest % History];
            return new View { Self = new Entity { Position = new Vec(x * Rules.StrideMetres, y * Rules.StrideMetres) } };
        }

        private void Predict(int sequence) => predicted[sequence % History] = Rules.Walk(predicted[(sequence - 1) % History], inputs[sequence % History]);

        private void SendInputs()
        {
            var count = Math.Min(newest - confirmed, Rules.Window);
            Wire.Write(packet, 0, newest);
            for (var i = 0; i < count; i++)
                packet[sizeof(int) + i] = inputs[(newest - count + 1 + i) % History];
            socket.Send(packet, 0, sizeof(int) + count, SocketFlags.None, out _);
        }

        private void Take(Snapshot snapshot, double now)
        {
            if (snapshot.Ran <= confirmed)
                return;
            if (confirmed == 0)
                bot.Joined();
            bot.Count("snapshots");
            Reconcile(snapshot);
            Pace(snapshot, now);
        }

        private void Reconcile(Snapshot snapshot)
        {
            for (confirmed = snapshot.Ran; newest < confirmed; due += Rules.Tick)
                Step();
            var expected = predicted[confirmed % History];
            if (expected == snapshot.Position)
                return;
            var (dx, dy) = (expected.X - snapshot.Position.X, expected.Y - snapshot.Position.Y);
            bot.Count("corrections");
            bot.Observe("correction_distance", Rules.StrideMetres * Math.Sqrt((dx * dx) + (dy * dy)));
            predicted[confirmed % History] = snapshot.Position;
            for (var later = confirmed + 1; later <= newest; later++)
                Predict(later);
        }

        private void Pace(Snapshot snapshot, double now)
        {
            buffer += snapshot.Starved > starved ? 1 : 0;
            starved = snapshot.Starved;
            buffer = Math.Clamp(buffer - (BufferDecay * Rules.SnapshotEvery * Rules.Tick), MinBuffer, MaxBuffer);

            var lacking = buffer - snapshot.Waiting;
            dilation = Math.Clamp(DilationPerInput * lacking, -MaxDilation, MaxDilation);
            if (Math.Abs(lacking) > ResyncInputs + buffer && now >= resyncAfter)
            {
                due -= lacking * Rules.Tick;
                resyncAfter = now + 1;
            }
        }
    }
}
