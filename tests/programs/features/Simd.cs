// Vectors of each width, and hardware intrinsics with a portable twin that gives the same result.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

static class Simd
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Sum(int[] values)
    {
        var sum = Vector<int>.Zero;
        for (int index = 0; index < values.Length; index += Vector<int>.Count)
            sum += new Vector<int>(values, index);
        return Vector.Sum(sum);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static float Dot(Vector128<float> values) => Vector128.Dot(values, Vector128.Create(1f, 2f, 3f, 4f));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Doubled(Vector256<int> values) =>
        Vector256.Sum(Avx2.IsSupported ? Avx2.Add(values, values) : values + values);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Bits(uint value) => Popcnt.IsSupported ? Popcnt.PopCount(value) : BitOperations.PopCount(value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Length(Vector3 vector) => Math.Sqrt(Vector3.Dot(vector, vector));

    public static string Run()
    {
        var values = new int[64];
        for (int index = 0; index < values.Length; index++)
            values[index] = index;
        return $"{Sum(values)} {Dot(Vector128.Create(2f))} {Doubled(Vector256.Create(values))} {Bits(0xF0F0)} " +
               $"{Length(new Vector3(2, 3, 6))}";
    }
}
