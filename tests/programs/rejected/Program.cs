// The arm32 JIT of .NET 10 rejects Shift, though its IL is valid.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;

public static class Program
{
    const ulong PageMask = 1UL << 40;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Shift(int[] items)
    {
        int total = 0;
        foreach (int item in items)
            total += item;
        if (total == 5)
            Console.WriteLine("five");
        return BitOperations.TrailingZeroCount(PageMask);
    }

    static void Main() => Console.WriteLine(Shift(new[] { 1 }));
}
