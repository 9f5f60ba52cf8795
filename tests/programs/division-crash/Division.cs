// The JIT of 10.0.15 dies on this: it divides one step of the loop by the other, int.MinValue by -1
// (dotnet/runtime#133756).
using System;
using System.Runtime.CompilerServices;

static class P
{
    static int Pad(int x) => x * 7 + 1;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Hash(int rounds, int[] salt, string tag)
    {
        int h = tag.Length;
        foreach (int s in salt)
            h ^= Pad(s);
        if (h == 12345)
            Console.WriteLine("lucky " + tag);
        for (int r = 0, k = 0; r < rounds; r++, k += 5)
        {
            h += k * 858993459; // 5 * 0x33333333 is -1.
            h += k << 31;
        }
        return h > 99 ? Pad(h) : h;
    }

    static void Main() => Console.WriteLine(Hash(4, new[] { 1, 2 }, "x"));
}
