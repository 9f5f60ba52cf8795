// Prints 13 where it is compiled correctly. The JIT of .NET 10.0.0 widens `at` to 64 bits, and puts the widening in a
// block that jump threading has cut off, so the inner loop starts from a stale index. dotnet/runtime#130324 fixed that
// in a servicing release.
using System;
using System.Runtime.CompilerServices;

sealed class WordList
{
    readonly byte[] letters = "one\0three\0seven\0"u8.ToArray();
    readonly int[] starts = { 0, 4, 10 };
    int taken, reads;

    bool TakeStart(out int start)
    {
        bool any = taken < starts.Length;
        if (any)
            start = starts[taken++];
        else
            start = -1;
        return any;
    }

    static bool IsVowel(int letter) => letter == 'a' || letter == 'e' || letter == 'i' || letter == 'o';

    [MethodImpl(MethodImplOptions.NoInlining)]
    public int CountLetters(int[] histogram, out int vowels)
    {
        for (int i = 0; i < histogram.Length; i++)
            histogram[i] = 0;
        taken = 0;
        int count = 0, seen = 0;
        while (TakeStart(out int at))
        {
            for (int letter; (letter = letters[at]) != 0; at++)
            {
                count++;
                seen += IsVowel(letter) ? 1 : 0;
            }
        }
        reads += count;
        histogram[Math.Min(count, histogram.Length - 1)] = reads;
        vowels = seen;
        return count;
    }

    static void Main() => Console.WriteLine(new WordList().CountLetters(new int[16], out _));
}
