// Small behaviours that a recorder must pass through or keep up with. The first argument chooses one.
//   echo CODE [WORD...]   copies stdin to stdout, prints the words on stderr, one a line, and exits with CODE
//   child COMMAND...      runs the command, such as another mode, and exits with its exit code
//   wait [handle]         prints "ready PID" and waits; with "handle", SIGINT and SIGTERM print their name and exit 7
//   threads COUNT         16 threads each compile COUNT dynamic methods named Thread<T>Method<N>, at once
//   spin MILLISECONDS     spends that long in Program:HotSpin
//   names                 compiles methods whose names hold markup, quotes, pipes and a leading "="
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Program
{
    static int Main(string[] arguments) => arguments switch
    {
        ["echo", var code, .. var words] => Echo(int.Parse(code), words),
        ["child", var program, .. var rest] => Child(program, rest),
        ["wait"] => Wait(),
        ["wait", "handle"] => WaitAndHandle(),
        ["threads", var count] => Emitted.OnThreads(int.Parse(count)),
        ["spin", var milliseconds] => Spin(int.Parse(milliseconds)),
        ["names"] => Emitted.WithAwkwardNames(),
        _ => throw new ArgumentException("unknown mode: " + string.Join(' ', arguments)),
    };

    static int Echo(int code, string[] words)
    {
        Console.OpenStandardInput().CopyTo(Console.OpenStandardOutput());
        foreach (string word in words)
            Console.Error.WriteLine(word);
        return code;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Child(string program, string[] arguments)
    {
        using Process child = Process.Start(program, arguments);
        child.WaitForExit();
        return child.ExitCode;
    }

    // Gives up after a minute, so that a failed test leaves no process behind.
    static int Wait()
    {
        Console.WriteLine("ready " + Environment.ProcessId);
        Thread.Sleep(60_000);
        return 1;
    }

    static int WaitAndHandle()
    {
        using var interrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, Handle);
        using var terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, Handle);
        return Wait();
    }

    static void Handle(PosixSignalContext context)
    {
        Console.WriteLine(context.Signal);
        Environment.Exit(7);
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static ulong HotSpin(ulong state)
    {
        for (int round = 0; round < 1_000_000; round++)
            state = (state ^ state >> 29) * 6364136223846793005 + 1;
        return state;
    }

    static int Spin(int milliseconds)
    {
        ulong state = 1;
        for (long end = Environment.TickCount64 + milliseconds; Environment.TickCount64 < end;)
            state = HotSpin(state);
        return 0;
    }
}
