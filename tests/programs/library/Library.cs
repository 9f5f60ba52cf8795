// Input for crossgen2 and ilc, with code that needs each kind of relocation: calls, handles, literals, static and
// thread-static data, jump tables, floating-point constants and cold blocks.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

namespace Library;

public interface IShape
{
    double Area();
}

public class Circle(double radius) : IShape
{
    public virtual double Area() => 3.141592653589793 * radius * radius;
}

public record struct Span2(long Start, long End, int Step, string Label);

public class Pile<T>
{
    readonly List<T> items = [];

    public void Push(T item) => items.Add(item ?? throw new ArgumentNullException(nameof(item)));

    public T[] Top() => [items[^1]];
}

public static class Samples
{
    static readonly int[] Primes = [2, 3, 5, 7, 11, 13];
    static long total;
    [ThreadStatic] static int depth;

    [DllImport("libc.so.6")]
    static extern int abs(int value);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Add(long amount) => total += amount;

    public static int Deeper() => ++depth;

    public static int Native(int value) => abs(value) + 1;

    public static string Greet(string name) => name == "world" ? "everyone" : "hello, " + name;

    public static double AreaOf(object value) => value is IShape shape ? shape.Area() : new Circle(1.5).Area();

    public static Func<long, long> Adder() => Add;

    public static Type TypeOf<T>() => typeof(List<T>);

    public static Vector128<float> Weigh(Vector128<float> values) => values * Vector128.Create(1f, 2f, 3f, 4f);

    public static long Choose(int which, long value) => which switch
    {
        0 => Add(value),
        1 => value / Primes[which],
        2 => value << which,
        3 => (long)(value * 0.37),
        4 => Deeper(),
        5 => checked(value * value),
        _ => throw new ArgumentOutOfRangeException(nameof(which)),
    };

    public static long Walk(Span2 span)
    {
        Span2 rest = span;
        long sum = 0;
        for (; rest.Start < rest.End; rest.Start += rest.Step)
            sum += rest.Start % 7 + rest.Label.Length;
        return sum;
    }

    public static int Guarded(int[] values, int index)
    {
        try {
            return values[index];
        } catch (IndexOutOfRangeException) when (index < 0) {
            return -1;
        } finally {
            Add(1);
        }
    }

    public static int Piles()
    {
        Pile<string> words = new();
        Pile<Span2> spans = new();
        words.Push("word");
        spans.Push(default);
        Span<int> counts = stackalloc int[words.Top().Length + spans.Top().Length];
        return counts.Length + TypeOf<string>().Name.Length;
    }
}
