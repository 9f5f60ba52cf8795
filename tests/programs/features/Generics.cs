// Shared and struct instantiations, generic virtual methods, static abstract members and constrained calls.
using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.CompilerServices;

static class Generics
{
    record struct Pair<TFirst, TSecond>(TFirst First, TSecond Second);

    class Namer
    {
        public virtual string Name<T>() => "base";
    }

    sealed class TypeNamer : Namer
    {
        public override string Name<T>() => typeof(T).Name;
    }

    sealed class Box<T>(T value)
    {
        public static int Made;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public List<T> Twice()
        {
            Made++;
            return [value, value];
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Larger<T>(T left, T right) where T : IComparable<T> => left.CompareTo(right) > 0 ? left : right;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T Square<T>(T value) where T : INumber<T> => value * value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static T[] Filled<T>(object value) => [value is T match ? match : default];

    public static string Run()
    {
        Namer namer = new TypeNamer();
        int count = new Box<string>("a").Twice().Count + new Box<Pair<string, int>>(new("b", 1)).Twice().Count;
        bool equal = EqualityComparer<Pair<int, long>>.Default.Equals(new(1, 2), new(1, 2));
        return $"{Larger(3, 4)} {Larger(2L, 1L)} {Square(1.5)} {namer.Name<string>()} {namer.Name<int>()} " +
               $"{count} {Box<string>.Made} {equal} {Filled<string>("x")[0]} {Filled<int?>(5)[0]}";
    }
}
