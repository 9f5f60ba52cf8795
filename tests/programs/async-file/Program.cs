// On .NET 11, the framework's own async methods put addresses of their code in their data.
using System;
using System.IO;

File.WriteAllText("note.txt", "some text");
Console.WriteLine((await File.ReadAllTextAsync("note.txt")).Length);
