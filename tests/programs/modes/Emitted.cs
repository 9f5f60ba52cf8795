// The modes that compile dynamic methods.
using System;
using System.Reflection.Emit;
using System.Threading;

static class Emitted
{
    const int ThreadCount = 16;

    static readonly string[] AwkwardNames = [
        "<script>alert(1)</script>", "<b>&amp;</b>", "say \"hi\", it's", "a|b|c", "=1+2", "`tick` *star* [x](y)",
        "$(echo x); --", "back\\slash %s", "gr\u00fc\u00df \u4e16\u754c",
    ];

    // Compiles and runs `value => Math.Abs(value * 9) + addend`, which inlines a callee.
    static int Compile(string name, int addend)
    {
        var method = new DynamicMethod(name, typeof(int), [typeof(int)]);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4, 9);
        il.Emit(OpCodes.Mul);
        il.Emit(OpCodes.Call, typeof(Math).GetMethod(nameof(Math.Abs), [typeof(int)]));
        il.Emit(OpCodes.Ldc_I4, addend);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int, int>>()(1);
    }

    public static int WithAwkwardNames()
    {
        for (int index = 0; index < AwkwardNames.Length; index++)
            Console.WriteLine(Compile(AwkwardNames[index], index));
        return 0;
    }

    public static int OnThreads(int count)
    {
        long total = 0;
        var start = new Barrier(ThreadCount);
        var threads = new Thread[ThreadCount];
        for (int index = 0; index < ThreadCount; index++) {
            int number = index;
            threads[index] = new Thread(() => {
                start.SignalAndWait();
                for (int method = 0; method < count; method++)
                    Interlocked.Add(ref total, Compile($"Thread{number}Method{method}", number * count + method));
            });
            threads[index].Start();
        }
        foreach (Thread thread in threads)
            thread.Join();
        Console.WriteLine(total);
        return 0;
    }
}
