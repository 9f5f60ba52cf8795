// Switches, promoted structs, stackalloc, literals, static readonly values and arrays.
using System;
using System.Runtime.CompilerServices;

static class Language
{
    record struct Point(int X, int Y);

    record struct Wide(long A, long B, Point Near, Point Far, string Label, double Weight);

    static readonly int Scale = int.Parse("7");
    static readonly string Greeting = "gr\u00fc\u00df";
    static readonly Point Origin = new(3, 4);
    static readonly int[] Primes = [2, 3, 5, 7, 11, 13];

    static ReadOnlySpan<byte> Digits => "0123456789"u8;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int JumpTable(int value) => value switch
    {
        0 => Scale,
        1 => Origin.Y,
        2 => Greeting.Length,
        3 => Primes[value],
        4 => Digits[value],
        5 => value * Primes.Length,
        _ => -1,
    };

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Keyword(string word) => word switch { "base" => 1, "diff" => 2, "context" => 3, "" => 4, _ => 0 };

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Promoted(Wide wide, int rounds)
    {
        Wide copy = wide;
        for (int round = 0; round < rounds; round++) {
            copy.A += copy.Near.X * round;
            copy.B ^= copy.A + copy.Far.Y;
        }
        return copy.A + copy.B + copy.Label.Length;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int OnTheStack(int count)
    {
        Span<int> squares = stackalloc int[count];
        for (int index = 0; index < count; index++)
            squares[index] = checked(index * index);
        return squares[^1];
    }

    public static string Run()
    {
        var grid = new int[2, 4];
        for (int value = 0; value < 8; value++)
            grid[value / 4, value % 4] = JumpTable(value);
        var wide = new Wide(1, 2, Origin, new(5, 6), "wide", 0.5);
        return $"{grid[0, 0]} {grid[1, 0]} {Keyword("context")} {Promoted(wide, 10)} {OnTheStack(9)}";
    }
}
