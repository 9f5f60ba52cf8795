// On-stack replacement, and tier 1 with a profile that leads to guarded devirtualization.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Threading;

static class Tiering
{
    interface IShape
    {
        int Area();
    }

    sealed class Square(int side) : IShape
    {
        public int Area() => side * side;
    }

    sealed class Line : IShape
    {
        public int Area() => 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long LongLoop(int rounds)
    {
        long sum = 0;
        for (int round = 0; round < rounds; round++)
            sum += round % 7;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool CallerIs(string name) => new StackFrame(1).GetMethod().Name == name;

    // Only optimized code inlines, and an inlinee has no frame.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static bool IsInlined() => !CallerIs(nameof(IsInlined));

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Hot(IShape shape, Func<int, int> scale, bool probe, ref bool optimized)
    {
        if (probe)
            optimized = IsInlined();
        return scale(shape.Area());
    }

    public static string Run()
    {
        long sum = LongLoop(200_000);
        IShape square = new Square(3), line = new Line();
        int area = 0;
        // The deadline is for settings under which nothing is ever inlined.
        long deadline = Environment.TickCount64 + 10_000;
        for (bool optimized = false; !optimized && Environment.TickCount64 < deadline; Thread.Sleep(10)) {
            area = 0;
            for (int call = 0; call < 50; call++)
                area += Hot(call % 10 == 0 ? line : square, value => value * 2, call == 0, ref optimized);
        }
        return $"{sum} {area}";
    }
}
