// Conditions under which a program still runs, and a recorder must not stop it. The first argument chooses one.
//   crowd         32 threads with small stacks compile at once, and then 300 MB are allocated
//   descriptors   compiles 1,000 methods named Made<N> while no descriptor is free
//   fork          a forked child and its parent each compile 200 methods at once
//   user          compiles Made<N> after it has changed its folder and, as root, its user
//   pause         prints "ready PID", and compiles Made<N> once its input has ended
//   traps         compiles with floating-point traps on, which kills the JIT of .NET 9.0.4
//   hang          pauses, and then calls a method on which the JIT of .NET 10 allocates without end
using System;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Program
{
    [DllImport("libc")] static extern int dup(int file);
    [DllImport("libc")] static extern int close(int file);
    [DllImport("libc")] static extern int fork();
    [DllImport("libc")] static extern int waitpid(int pid, out int status, int options);
    [DllImport("libc")] static extern void _exit(int code);
    [DllImport("libc")] static extern int chdir(string path);
    [DllImport("libc")] static extern int setuid(int user);
    [DllImport("libm.so.6")] static extern int feenableexcept(int mask);
    [DllImport("libm.so.6")] static extern int fedisableexcept(int mask);

    static void Main(string[] arguments)
    {
        Console.Out.Flush();
        Make(-1, 1);
        Console.WriteLine(arguments[0] switch
        {
            "crowd" => Crowd(),
            "descriptors" => WithoutDescriptors(),
            "fork" => Fork(),
            "user" => AsAnotherUser(),
            "pause" => Pause(),
            "traps" => WithTraps(),
            "hang" => Pause() + Light(8, 10, 0),
            _ => throw new ArgumentException("unknown mode: " + arguments[0]),
        });
    }

    static int Make(int first, int count)
    {
        int sum = 0;
        for (int number = first; number < first + count; number++)
        {
            var method = new DynamicMethod("Made" + number, typeof(int), null);
            ILGenerator il = method.GetILGenerator();
            il.Emit(OpCodes.Ldc_I4, number);
            il.Emit(OpCodes.Ret);
            sum += method.CreateDelegate<Func<int>>()();
        }
        return sum;
    }

    static int Crowd()
    {
        var barrier = new Barrier(32);
        var threads = Enumerable.Range(0, 32).Select(number => new Thread(() =>
        {
            barrier.SignalAndWait();
            Make(20 * number, 20);
            barrier.SignalAndWait();
        }, 64 << 10)).ToArray();
        foreach (Thread thread in threads)
            thread.Start();
        foreach (Thread thread in threads)
            thread.Join();
        return Marshal.AllocHGlobal(300 << 20) != 0 ? threads.Length : 0;
    }

    static int WithoutDescriptors()
    {
        close(dup(0));
        int last = 0;
        for (int file; (file = dup(0)) >= 0;)
            last = file;
        int sum = Make(0, 1000);
        for (int i = 0; i < 50; i++)
            close(last - i);
        return sum;
    }

    static int Fork()
    {
        int child = fork(), sum = Make(child == 0 ? 200 : 0, 200);
        if (child == 0)
            _exit(sum % 100);
        waitpid(child, out int status, 0);
        return sum + status;
    }

    static int AsAnotherUser()
    {
        chdir("/");
        setuid(65534);
        return Make(0, 10);
    }

    static int Pause()
    {
        Console.WriteLine("ready " + Environment.ProcessId);
        Console.In.ReadToEnd();
        return Make(0, 10);
    }

    static int WithTraps()
    {
        const int InvalidAndDivisionByZero = 1 | 4;
        feenableexcept(InvalidAndDivisionByZero);
        int total = Work(300000, false);
        fedisableexcept(InvalidAndDivisionByZero);
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Step(int i) => i & 3;

    static int Work(int count, bool never)
    {
        int total = 0;
        for (int i = 0; i < count; i++)
        {
            total += Step(i);
            if (!never)
                continue;
            for (int j = 0; j < total; j++)
            {
                if (Step(j) == 1)
                    goto middle;
            top:
                total += Step(total);
            middle:
                total -= Step(j);
                if (total == 77)
                    goto top;
            }
        }
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Light(int state, int door, int key)
    {
        if (door == 10) goto north;
        if (door == 20) goto east;
        if (door == 40) goto south;
        if (key == 5) goto north;
        if (key == 9) goto east;
        if (key == 70) goto south;
        state = -1;
    north:
        if (state == 4) return 1;
    east:
        if (state == 8) return 2;
    south:
        if (state == 15) return 3;
        goto north;
    }
}
