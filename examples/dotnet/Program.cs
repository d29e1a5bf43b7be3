using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Threading;
using Loadbot;

namespace Game
{
    internal static class Program
    {
        private static readonly Stopwatch Clock = Stopwatch.StartNew();

        /// <summary>In seconds.</summary>
        public static double Now => Clock.Elapsed.TotalSeconds;

        private static int Main(string[] args)
        {
            if (args.Length == 2 && args[0] == "server")
            {
                using var server = new Server(int.Parse(args[1], CultureInfo.InvariantCulture));
                Console.WriteLine("listening");
                server.Run();
            }
            else if (args.Length == 1 && args[0] == "client" && Kit.Active)
            {
                PlayBots();
                return 0;
            }
            Console.Error.WriteLine("usage: Game server PORT, or Game client under loadbot");
            return 2;
        }

        private static void PlayBots()
        {
            var clients = new List<Client>();
            while (!Kit.Finished)
            {
                foreach (var bot in Kit.Update())
                    clients.Add(new Client(bot));
                var now = Now;
                clients.RemoveAll(client => !client.Frame(now));
                Thread.Sleep(1);
            }
        }
    }
}
