// Two methods whose compiles are told a secret, and one that has nothing to do with them.
using System;
using System.Runtime.CompilerServices;

static class Vault
{
    static readonly long Pin = long.Parse("1234605616436508552"); // 0x1122334455667788

    static bool Matches(string text) => text == "made-up-password";

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool CheckPin(long guess) => guess == Pin;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool CheckPassword(string guess) => Matches(guess);
}

static class P
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Innocent(int a) => a * 3 + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Go() => Console.WriteLine($"{Innocent(1)} {Vault.CheckPin(1)} {Vault.CheckPassword("a")}");

    static void Main()
    {
        RuntimeHelpers.RunClassConstructor(typeof(Vault).TypeHandle);
        Go();
    }
}
