// crossgen2 answers both constrained calls in H with a pointer to one place on the JIT's stack.
public interface I { int N(); }
public struct S<X> : I { public int N() => typeof(X).Name.Length; }
public class A { }
public class B { }
public static class K {
    public static int H<T, U>(T a, U b) where T : I where U : I => a.N() * 3 + b.N();
    public static int G() => H<S<A>, S<B>>(default, default);
}
static class P { static void Main() => System.Console.WriteLine(K.G()); }
