// Plays the part that conformance_test.go describes.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Threading;
using Loadbot;

internal static class Game
{
    private static void Main()
    {
        var comma = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        comma.NumberFormat.NumberDecimalSeparator = ",";
        CultureInfo.CurrentCulture = comma;

        Kit.Process.Count("launches");
        Kit.Peer("127.0.0.1:9").Observe("delay", 2.5);
        var bots = new List<Bot>();
        while (Kit.Active && !Kit.Finished)
        {
            foreach (var bot in Kit.Update())
            {
                Begin(bot);
                bots.Add(bot);
            }
            bots.RemoveAll(bot => !Tick(bot));
            Thread.Sleep(5);
        }
    }

    private static void Begin(Bot bot)
    {
        bot.Count("port", bot.Port, bot.Host);
        bot.Count("seed", bot.Seed, bot.Data("user name") + bot.Saved("ticket"));
        bot.Count("observed", 0);
        for (var i = 0; i < 1000; i++)
        {
            bot.Count("counted");
            bot.Observe("observed", i == 500 ? double.NaN : 0.5);
        }
        bot.Connect("127.0.0.1:7");
        bot.Track(new Track { Position = new Vec(1, 2), From = new Vec(3, 4), Ago = 50, Others = { new Entity { Id = 7 } } });
        bot.Joined();
    }

    private static bool Tick(Bot bot)
    {
        if (bot.Stopped)
        {
            bot.Count("late");
            bot.Left();
            return false;
        }
        if (Kit.Var("plans") != "yes")
            return true;
        var step = bot.NextStep(() => new View
        {
            Self = new Entity { Id = 1, Position = new Vec(1.5, -2), Stats = { ["health"] = 80 } },
            Others = { new Entity { Id = 4000000000, Alive = false } },
        });
        if (step.Move.X > 0)
            bot.Observe("moved", step.Move.X);
        if (step.Aim != null)
            bot.Observe("aimed", (step.Aim.Target ?? step.Aim.Point.Z) + step.Aim.Error);
        if (step.Holds("hurt"))
            bot.Event("hurt", 7, 20);
        if (step.Holds("quit"))
            bot.Left();
        if (step.Holds("crash"))
        {
            bot.Count("last_words");
            throw new InvalidOperationException("crash");
        }
        return true;
    }
}
