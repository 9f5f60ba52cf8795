// Threads, thread statics, locks and async methods.
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

static class Threads
{
    [System.ThreadStatic] static int count;
    [System.ThreadStatic] static string label;
    static int total;

    [MethodImpl(MethodImplOptions.Synchronized)]
    static void Add(int amount) => total += amount;

    static void Count(object rounds)
    {
        label = "worker";
        for (int round = 0; round < (int)rounds; round++)
            count++;
        Add(count + label.Length);
    }

    static async ValueTask<int> Next(int value)
    {
        await Task.Yield();
        return value + 1;
    }

    static async Task<int> Chain() => await Next(await Next(await Task.Run(() => 40)));

    public static string Run()
    {
        Thread[] threads = [new(Count), new(Count), new(Count)];
        foreach (Thread thread in threads)
            thread.Start(10);
        foreach (Thread thread in threads)
            thread.Join();
        return $"{total} {count} {Chain().Result}";
    }
}
