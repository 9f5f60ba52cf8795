// The smallest input for csc, ilc, `dotnet build` and `dotnet publish`.
System.Console.WriteLine("Hello from .NET");
