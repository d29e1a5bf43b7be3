// loadbot's kit for C#, which `loadbot init --kit csharp` writes. It needs .NET Standard 2.0 and C# 8.
//
//     foreach (var bot in Kit.Update())           // each frame, on a server too
//         players.Add(new Player(bot));           // which connects to bot.Host and bot.Port
//
//     bot.Joined();                               // once it is in the game
//     bot.Count("corrections");
//     if (bot.Stopped) { Disconnect(); bot.Left(); }
//
// Outside loadbot it does nothing. Plans could make an aimbot of it, so a release
// build has no code that takes orders, unless you define LOADBOT.
#if DEBUG || DEVELOPMENT_BUILD
#define LOADBOT
#endif
#nullable enable

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;

namespace Loadbot
{
    /// <summary>This process, as loadbot sees it.</summary>
    public static class Kit
    {
        /// <summary>Whether loadbot started this process, and the build includes the kit.</summary>
        public static bool Active { get; } = Variable("BOT") != null || Variable("SERVER_NUMBER") != null;

        /// <summary>Whether every bot has left and no more will come, so that a client may exit.</summary>
        public static bool Finished => Closed && Bots.Count == 0;

        /// <summary>Takes the samples that belong to no bot.</summary>
        public static Reporter Process { get; } = new Reporter("");

        internal static Dictionary<int, Bot> Bots { get; } = new Dictionary<int, Bot>();

        internal static bool Closed { get; set; }

        /// <summary>For a server: takes the samples of the player whom it sees at this HOST:PORT. Keep one for each.</summary>
        public static Reporter Peer(string address) => new Reporter(",\"peer\":" + Json.Text(address));

        /// <summary>An entry of options.vars, or null.</summary>
        public static string? Var(string name) => Variable("VAR_" + name);

        /// <summary>Prints the samples that are due, and returns the bots that should start now. Call it each frame.</summary>
        public static IReadOnlyList<Bot> Update()
        {
            if (!Active)
                return Array.Empty<Bot>();
            Output.PrintBatches(all: false);
#if LOADBOT
            return Orders.Obey();
#else
            return Array.Empty<Bot>();
#endif
        }

        internal static string VariableName(string name) =>
            "LOADBOT_" + string.Concat(name.Select(c => c < 128 && char.IsLetterOrDigit(c) ? char.ToUpperInvariant(c) : '_'));

#if LOADBOT
        internal static string? Variable(string name) => Environment.GetEnvironmentVariable(VariableName(name));
#else
        internal static string? Variable(string _) => null;
#endif
    }

    /// <summary>Takes samples, from any thread. The profile must declare each metric.</summary>
    public class Reporter
    {
        private readonly Dictionary<(string, string?, bool), Series> series = new Dictionary<(string, string?, bool), Series>();

        internal Reporter(string owner) => Owner = owner;

        /// <summary>The keys that tell whose a line is.</summary>
        internal string Owner { get; }

        internal virtual bool Silent => !Kit.Active;

        /// <summary>Adds to a counter. Add 0 once, to show that a count of none is real.</summary>
        public void Count(string metric, int n = 1, string? cause = null) => Add(metric, cause, n, summed: true);

        /// <summary>Adds a sample to a distribution, or a reading to a gauge, in the metric's unit.</summary>
        public void Observe(string metric, double value, string? cause = null) => Add(metric, cause, value, summed: false);

        private void Add(string metric, string? cause, double value, bool summed)
        {
            if (Silent)
                return;
            lock (Output.Gate)
            {
                if (!series.TryGetValue((metric, cause, summed), out var found))
                    series[(metric, cause, summed)] = found = new Series(this, metric, cause, summed);
                found.Add(value);
                Output.Flush();
            }
        }

        private protected void PrintPending()
        {
            lock (Output.Gate)
            {
                foreach (var each in series.Values)
                    each.Print();
            }
        }
    }

    /// <summary>One life of one bot. But for samples, use it on the thread that calls Kit.Update.</summary>
    public sealed class Bot : Reporter
    {
        private const int EventsMax = 256;
        private readonly Func<string, string?> login;
        private readonly List<(string Kind, string Text)> events = new List<(string, string)>();
        private Queue<PlanStep> steps = new Queue<PlanStep>();
        private IReadOnlyList<string> wake = Array.Empty<string>();
        private PlanStep held = new PlanStep(0, default, Array.Empty<string>(), null);
        private int ticksLeft;
        private bool asking, gone;

        internal Bot(int number, string address, int seed, Func<string, string?> login)
            : base(",\"bot\":" + Json.Number(number))
        {
            (Number, Address, Seed, this.login) = (number, address, seed, login);
        }

        /// <summary>Counts from 0, across all processes.</summary>
        public int Number { get; }

        /// <summary>Where to connect: the near end of this bot's own link, as HOST:PORT.</summary>
        public string Address { get; }

        /// <summary>The host in Address.</summary>
        public string Host => Address.Substring(0, Address.LastIndexOf(':')).Trim('[', ']');

        /// <summary>The port in Address.</summary>
        public int Port => int.Parse(Address.Split(':').Last(), CultureInfo.InvariantCulture);

        /// <summary>Seed the bot's randomness with this, so that runs repeat.</summary>
        public int Seed { get; }

        /// <summary>Whether the bot should disconnect, and then call Left.</summary>
        public bool Stopped { get; internal set; }

        internal override bool Silent => Stopped;

        /// <summary>A column of the bot's row of data, or null.</summary>
        public string? Data(string column) => login("DATA_" + column);

        /// <summary>A value that the bot's setup saved, or null.</summary>
        public string? Saved(string name) => login("SAVED_" + name);

        /// <summary>Tells that the bot is in the game.</summary>
        public void Joined() => Say("{\"joined\":" + Json.Number(Number) + "}");

        /// <summary>Leads the bot's link to the server that its own matchmaking found.</summary>
        public void Connect(string server) => Say("{\"connect\":" + Json.Text(server) + Owner + "}");

        /// <summary>Tells that the bot has gone. Unless it was stopped, it counts as dropped.</summary>
        public void Left()
        {
            if (gone)
                return;
            PrintPending();
            gone = Stopped = true;
            Kit.Bots.Remove(Number);
            Output.Print("{\"left\":" + Json.Number(Number) + Owner + "}");
        }

        /// <summary>Adds one of the schema's events to the next view.</summary>
        public void Event(string kind, long? other = null, double value = 0)
        {
            var whose = other == null ? "" : ",\"other\":" + Json.Number(other.Value);
            if (events.Count < EventsMax)
                events.Add((kind, "{\"kind\":" + Json.Text(kind) + whose + ",\"value\":" + Json.Number(value) + "}"));
        }

        /// <summary>Tells where the player is after a snapshot, so that its story can be played back.</summary>
        public void Track(Track track) => Say("{\"track\":" + track.ToJson() + Owner + "}");

        /// <summary>With options.plans, gives the keys to hold for one tick. It calls look when it needs a new plan.</summary>
        public PlanStep NextStep(Func<View> look)
        {
            if (ticksLeft == 0 && steps.Count > 0)
            {
                held = steps.Dequeue();
                ticksLeft = held.Ticks;
            }
            ticksLeft = Math.Max(ticksLeft - 1, 0);
            if (!asking && ((ticksLeft == 0 && steps.Count == 0) || events.Exists(e => wake.Contains(e.Kind))))
            {
                asking = true;
                Say("{\"view\":{" + look().ToJson() + ",\"events\":" + Json.List(events.Select(e => e.Text)) + "}" + Owner + "}");
                events.Clear();
            }
            return held;
        }

        /// <summary>Whether it has printed a view, and awaits the plan.</summary>
        internal bool Asking => asking;

        internal void Follow(IEnumerable<PlanStep> plan, IReadOnlyList<string> wakeOn) =>
            (steps, wake, ticksLeft, asking) = (new Queue<PlanStep>(plan), wakeOn, 0, false);

        private void Say(string line)
        {
            if (!Stopped)
                Output.Print(line);
        }
    }

    /// <summary>A place or a direction, in metres. X and Y span the ground, and Z points up.</summary>
    public readonly struct Vec
    {
        /// <summary>Makes one.</summary>
        public Vec(double x, double y, double z = 0) => (X, Y, Z) = (x, y, z);

        /// <summary>Along the ground.</summary>
        public double X { get; }

        /// <summary>Along the ground.</summary>
        public double Y { get; }

        /// <summary>Up.</summary>
        public double Z { get; }

        internal string ToJson() => Json.List(new[] { X, Y, Z }.Select(Json.Number));
    }

    /// <summary>A player or a thing, as a bot sees it. Names are those of options.schema.</summary>
    public sealed class Entity
    {
        /// <summary>What an aim or an event calls it.</summary>
        public long Id { get; set; }

        /// <summary>Left empty, the schema's first.</summary>
        public string Kind { get; set; } = "";

        /// <summary>Counts from 1, with 0 for none.</summary>
        public int Team { get; set; }

        /// <summary>Where it is.</summary>
        public Vec Position { get; set; }

        /// <summary>In metres a second.</summary>
        public Vec Velocity { get; set; }

        /// <summary>Whether the bot has a line of sight to it.</summary>
        public bool Visible { get; set; } = true;

        /// <summary>Whether it is in play.</summary>
        public bool Alive { get; set; } = true;

        /// <summary>Such as its health.</summary>
        public Dictionary<string, double> Stats { get; } = new Dictionary<string, double>();

        internal string ToJson() =>
            $"{{\"id\":{Json.Number(Id)},\"kind\":{Json.Text(Kind)},\"team\":{Json.Number(Team)}," +
            $"\"position\":{Position.ToJson()},\"velocity\":{Velocity.ToJson()}," +
            $"\"visible\":{Json.Truth(Visible)},\"alive\":{Json.Truth(Alive)},\"stats\":{{" +
            string.Join(",", Stats.Select(stat => Json.Text(stat.Key) + ":" + Json.Number(stat.Value))) + "}}";
    }

    /// <summary>What a behaviour plans from.</summary>
    public sealed class View
    {
        /// <summary>The bot's own player.</summary>
        public Entity Self { get; set; } = new Entity();

        /// <summary>All else that it knows of.</summary>
        public List<Entity> Others { get; } = new List<Entity>();

        internal string ToJson() => "\"self\":" + Self.ToJson() + ",\"others\":" + Json.List(Others.Select(other => other.ToJson()));
    }

    /// <summary>Where a client has its player after a snapshot.</summary>
    public sealed class Track
    {
        /// <summary>Where the screen shows it.</summary>
        public Vec Position { get; set; }

        /// <summary>Where it was before the snapshot.</summary>
        public Vec? From { get; set; }

        /// <summary>Where the server had it, after the input that was taken Ago milliseconds before.</summary>
        public Vec? Server { get; set; }

        /// <summary>In milliseconds.</summary>
        public double Ago { get; set; }

        /// <summary>Counts from 1, with 0 for none.</summary>
        public int Team { get; set; }

        /// <summary>All else on the screen.</summary>
        public List<Entity> Others { get; } = new List<Entity>();

        internal string ToJson() =>
            $"{{\"position\":{Position.ToJson()},\"from\":{From?.ToJson() ?? "null"},\"server\":{Server?.ToJson() ?? "null"}," +
            $"\"ago\":{Json.Number(Ago)},\"team\":{Json.Number(Team)},\"others\":{Json.List(Others.Select(other => other.ToJson()))}}}";
    }

    /// <summary>Keys to hold.</summary>
    public sealed class PlanStep
    {
        internal PlanStep(int ticks, Vec move, IReadOnlyList<string> buttons, Aim? aim) => (Ticks, Move, Buttons, Aim) = (ticks, move, buttons, aim);

        /// <summary>The way to run. A length of 1 or more is full speed.</summary>
        public Vec Move { get; }

        /// <summary>Null keeps the aim as it is.</summary>
        public Aim? Aim { get; }

        internal int Ticks { get; }

        internal IReadOnlyList<string> Buttons { get; }

        /// <summary>Whether one of the schema's buttons is down.</summary>
        public bool Holds(string button) => Buttons.Contains(button);
    }

    /// <summary>Where to look.</summary>
    public sealed class Aim
    {
        internal Aim(long? target, Vec point, double error) => (Target, Point, Error) = (target, point, error);

        /// <summary>The entity to follow, or null for Point.</summary>
        public long? Target { get; }

        /// <summary>The place to face.</summary>
        public Vec Point { get; }

        /// <summary>The standard deviation of the wobble to add, in degrees.</summary>
        public double Error { get; }
    }

    /// <summary>The samples of one metric, cause and owner. A rare one is printed at once, and frequent ones in batches.</summary>
    internal sealed class Series
    {
        private const int ValuesMax = 128;
        private readonly Reporter reporter;
        private readonly string head;
        private readonly bool summed;
        private readonly List<double> values = new List<double>();

        public Series(Reporter reporter, string metric, string? cause, bool summed)
        {
            (this.reporter, this.summed) = (reporter, summed);
            head = "{\"metric\":" + Json.Text(metric) + (cause == null ? "" : ",\"cause\":" + Json.Text(cause)) + reporter.Owner;
        }

        /// <summary>When its batch is printed, or null if it is not gathering one.</summary>
        public long? Due { get; set; }

        public void Add(double value)
        {
            // loadbot rejects a whole line for one bad value, so a doubtful one goes alone.
            var total = summed && values.Count > 0 ? values[0] + value : value;
            var doubtful = !(value >= 0 && total <= int.MaxValue);
            if (doubtful)
                Print();
            if (summed && values.Count > 0)
                values[0] = total;
            else
                values.Add(value);
            if (doubtful || Due == null || values.Count == ValuesMax)
                Print();
            if (Due == null)
                Output.Gather(this);
        }

        /// <summary>Returns whether it had anything.</summary>
        public bool Print()
        {
            var any = values.Count > 0 && !reporter.Silent;
            if (any)
                Output.Append(head + ",\"values\":" + Json.List(values.Select(Json.Number)) + "}");
            values.Clear();
            return any;
        }
    }

    /// <summary>Standard output.</summary>
    internal static class Output
    {
        private const int BatchMilliseconds = 100;
        // A pipe keeps a write of this size whole, whatever else the game prints.
        private const int WriteMax = 4096;
        private static readonly Stream Stdout = Open();
        private static readonly Stopwatch Clock = Stopwatch.StartNew();
        private static readonly StringBuilder Lines = new StringBuilder();
        private static readonly Queue<Series> Gathering = new Queue<Series>();

        public static object Gate { get; } = new object();

        public static void Print(string line)
        {
            lock (Gate)
            {
                Append(line);
                Flush();
            }
        }

        public static void Gather(Series series)
        {
            series.Due = Clock.ElapsedMilliseconds + BatchMilliseconds;
            Gathering.Enqueue(series);
        }

        public static void PrintBatches(bool all)
        {
            lock (Gate)
            {
                var now = all ? long.MaxValue : Clock.ElapsedMilliseconds;
                while (Gathering.Count > 0 && Gathering.Peek().Due <= now)
                {
                    var series = Gathering.Dequeue();
                    series.Due = null;
                    if (series.Print())
                        Gather(series);
                }
                Flush();
            }
        }

        public static void Append(string line)
        {
            if (Lines.Length + line.Length >= WriteMax)
                Flush();
            Lines.Append(line).Append('\n');
        }

        public static void Flush()
        {
            if (Lines.Length == 0)
                return;
            var bytes = Encoding.UTF8.GetBytes(Lines.ToString());
            Stdout.Write(bytes, 0, bytes.Length);
            Stdout.Flush();
            Lines.Clear();
        }

        private static Stream Open()
        {
            AppDomain.CurrentDomain.UnhandledException += (sender, e) => PrintBatches(all: true);
            AppDomain.CurrentDomain.ProcessExit += (sender, e) => PrintBatches(all: true);
            return Console.OpenStandardOutput();
        }
    }

    /// <summary>Writes JSON, in no locale.</summary>
    internal static class Json
    {
        public static string Number(double value) => double.IsNaN(value) || double.IsInfinity(value) ? "null" : value.ToString("R", CultureInfo.InvariantCulture);

        public static string Truth(bool value) => value ? "true" : "false";

        public static string List(IEnumerable<string> items) => "[" + string.Join(",", items) + "]";

        public static string Text(string text) => "\"" + string.Concat(text.Select(Escaped)) + "\"";

        private static string Escaped(char c) =>
            c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\u" + ((int)c).ToString("x4", CultureInfo.InvariantCulture) : c.ToString();
    }

#if LOADBOT
    /// <summary>Standard input, which a thread of its own reads.</summary>
    internal static class Orders
    {
        // Null stands for the end of the input.
        private static readonly System.Collections.Concurrent.ConcurrentQueue<string?> Lines = new System.Collections.Concurrent.ConcurrentQueue<string?>();
        private static readonly bool HoldsMany = (Kit.Variable("BOTS_PER_PROCESS") ?? "1") != "1";
        private static bool reading;

        public static IReadOnlyList<Bot> Obey()
        {
            var started = new List<Bot>();
            if (!HoldsMany && !Kit.Closed && Kit.Variable("BOT") != null)
            {
                Kit.Closed = true;
                Start(new Bot(Whole("BOT"), Kit.Variable("ADDRESS") ?? "", Whole("BOT_SEED"), Kit.Variable), started);
            }
            if (!reading && (HoldsMany || Kit.Bots.Values.Any(bot => bot.Asking)))
            {
                reading = true;
                new System.Threading.Thread(Read) { IsBackground = true, Name = "loadbot" }.Start();
            }
            while (Lines.TryDequeue(out var line))
            {
                if (line != null)
                    Obey(Node.Parse(line), started);
                else if (HoldsMany)
                    Close();
            }
            return started;
        }

        private static int Whole(string variable) => int.Parse(Kit.Variable(variable) ?? "0", CultureInfo.InvariantCulture);

        private static void Read()
        {
            using var input = new StreamReader(Console.OpenStandardInput(), Encoding.UTF8);
            string? line;
            do
                Lines.Enqueue(line = input.ReadLine());
            while (line != null);
        }

        private static void Obey(Node order, List<Bot> started)
        {
            if (order.Has("start"))
                Start(new Bot((int)order["start"].Number, order["address"].Text, (int)order["seed"].Number, LoginOf(order)), started);
            else if (order.Has("stop") && Kit.Bots.TryGetValue((int)order["stop"].Number, out var stopped))
                stopped.Stopped = true;
            else if (order.Has("plan") && Kit.Bots.TryGetValue(HoldsMany ? (int)order["bot"].Number : Whole("BOT"), out var planned))
                planned.Follow(order["plan"]["steps"].Items.Select(StepOf), TextsOf(order["plan"]["wake"]));
        }

        private static void Start(Bot bot, List<Bot> started)
        {
            // Told any later, an earlier life's end would be taken for this one's.
            if (Kit.Bots.TryGetValue(bot.Number, out var earlier))
                earlier.Left();
            Kit.Bots[bot.Number] = bot;
            started.Add(bot);
        }

        private static void Close()
        {
            Kit.Closed = true;
            foreach (var bot in Kit.Bots.Values)
                bot.Stopped = true;
        }

        // A name means the same as it does in the environment of a process with one bot.
        private static Func<string, string?> LoginOf(Node order)
        {
            var values = new Dictionary<string, string>();
            foreach (var part in new[] { "data", "saved" })
            {
                foreach (var member in order[part].Members)
                    values[Kit.VariableName(part + "_" + member.Key)] = member.Value.Text;
            }
            return name => values.TryGetValue(Kit.VariableName(name), out var value) ? value : null;
        }

        private static PlanStep StepOf(Node step) =>
            new PlanStep((int)step["ticks"].Number, VecOf(step["move"]), TextsOf(step["buttons"]), step.Has("aim") ? AimOf(step["aim"]) : null);

        private static Aim AimOf(Node aim) =>
            new Aim(aim.Has("target") ? (long?)aim["target"].Number : null, VecOf(aim["point"]), aim["error"].Number);

        private static Vec VecOf(Node list) => list.Items.Count == 3 ? new Vec(list.Items[0].Number, list.Items[1].Number, list.Items[2].Number) : default;

        private static string[] TextsOf(Node list) => list.Items.Select(item => item.Text).ToArray();
    }

    /// <summary>A value in the JSON that loadbot writes. One that is missing is empty.</summary>
    internal sealed class Node
    {
        public string Text { get; private set; } = "";

        public List<Node> Items { get; } = new List<Node>();

        public Dictionary<string, Node> Members { get; } = new Dictionary<string, Node>();

        public double Number => Text.Length == 0 ? 0 : double.Parse(Text, CultureInfo.InvariantCulture);

        public Node this[string key] => Members.TryGetValue(key, out var member) ? member : new Node();

        public bool Has(string key) => Members.ContainsKey(key);

        public static Node Parse(string line) => Read(new StringReader(line));

        private static Node Read(StringReader input)
        {
            var node = new Node();
            var first = SkipSeparators(input);
            if (first == '{' || first == '[')
            {
                input.Read();
                for (var next = SkipSeparators(input); next != '}' && next != ']' && next >= 0; next = SkipSeparators(input))
                {
                    if (first == '{')
                        node.Members[Read(input).Text] = Read(input);
                    else
                        node.Items.Add(Read(input));
                }
                input.Read();
            }
            else
            {
                node.Text = first == '"' ? ReadText(input) : ReadWord(input);
            }
            return node;
        }

        private static int SkipSeparators(StringReader input)
        {
            while (input.Peek() == ' ' || input.Peek() == ',' || input.Peek() == ':')
                input.Read();
            return input.Peek();
        }

        private static string ReadWord(StringReader input)
        {
            var word = new StringBuilder();
            while (input.Peek() >= 0 && !" ,]}".Contains((char)input.Peek()))
                word.Append((char)input.Read());
            return word.ToString();
        }

        private static string ReadText(StringReader input)
        {
            var text = new StringBuilder();
            input.Read();
            for (var c = input.Read(); c >= 0 && c != '"'; c = input.Read())
                text.Append(c == '\\' ? ReadEscape(input) : (char)c);
            return text.ToString();
        }

        private static char ReadEscape(StringReader input)
        {
            var letter = (char)input.Read();
            if (letter != 'u')
                return "bfnrt".Contains(letter) ? "\b\f\n\r\t"["bfnrt".IndexOf(letter)] : letter;
            var digits = new char[4];
            input.Read(digits, 0, digits.Length);
            return (char)Convert.ToInt32(new string(digits), 16);
        }
    }
#endif
}
