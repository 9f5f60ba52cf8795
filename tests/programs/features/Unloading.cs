// Loads this assembly again, runs some of it and unloads it. The second round can reuse the handles of the first.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Threading;

static class Unloading
{
    static int calls;

    public static string Collectible() => "copy" + ++calls;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference RunInCopy(out string result)
    {
        var context = new AssemblyLoadContext("copy", isCollectible: true);
        Type copy = context.LoadFromAssemblyPath(typeof(Unloading).Assembly.Location).GetType(nameof(Unloading));
        result = copy.GetMethod(nameof(Collectible)).CreateDelegate<Func<string>>()();
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    }

    static string Round()
    {
        WeakReference context = RunInCopy(out string result);
        for (int attempt = 0; context.IsAlive && attempt < 1000; attempt++) {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            Thread.Sleep(1);
        }
        return result + (context.IsAlive ? " loaded" : " unloaded");
    }

    public static string Run() => Round() + " " + Round();
}
