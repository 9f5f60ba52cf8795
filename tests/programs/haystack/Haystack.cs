// Methods in which one small property hides among much else, for `replay minimize` to find.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Text;

static class Haystack
{
    static int total;

    static int Culprit(int value) => value < 0 ? -value : value + 3;
    static int Middle(int value) => Culprit(value - 1) + Harmless(value);
    static int Harmless(int value) => (value >> 2) + total;
    static int Even(int value) => value % 2 == 0 ? value : total;
    static int Clamp(int value, int most) => value > most ? most : value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Inlines(List<int> values, string label)
    {
        int sum = Harmless(label.Length);
        foreach (int value in values)
        {
            sum += Clamp(value, 100);
            if (value % 3 == 0)
                sum -= Middle(sum);
            else if (label[0] == 'x')
                total += Math.Max(sum, value);
        }
        return sum + Clamp(values.Count, 7);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Poison(int value) => total += value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Handlers(string text, List<int> values)
    {
        int result = 0;
        try
        {
            foreach (int value in values)
                result += Clamp(value, 9);
            try { result += int.Parse(text); }
            catch (OverflowException error) when (error.Message.Length > result) { result = -1; }
        }
        catch (FormatException error)
        {
            total++;
            try { result += error.Message.Length > 0 ? Harmless(result) : values[0]; }
            finally { total -= values.Count; }
        }
        finally
        {
            values.Add(result);
        }
        return result;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Pattern(int[] values, int seed)
    {
        var text = new StringBuilder("[");
        int hash = seed;
        for (int i = 0; i < values.Length; i++)
        {
            switch (values[i] & 3)
            {
                case 0: text.Append(Clamp(values[i], seed)); break;
                case 1: hash = (hash + i) ^ (values[i] * 31); break;
                case 2: text.Append(',').Append(i / (seed | 1)); break;
                default: total += Harmless(hash); break;
            }
        }
        return text.Append(']').Append(hash).ToString();
    }

    static void Main()
    {
        var values = new List<int> { 1, 2, 3, 4, 5, 6 };
        // With tiering, this loop is optimized while it runs, with the profiles of what it calls.
        for (int i = 0; i < 100_000; i++)
            total += Clamp(i, 100) + Even(i);
        Inlines(values, "label");
        Poison(1);
        Handlers("text", values);
        Console.WriteLine(Pattern(values.ToArray(), 5));
    }
}
