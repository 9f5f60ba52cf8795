// Drives the framework's three regular expression engines, and its JSON serializer.
using System;
using System.Linq;
using System.Text.Json;
using System.Text.RegularExpressions;

string text = JsonSerializer.Serialize(Enumerable.Range(0, 200).Select(
    i => new Entry(i, $"user{i}@host{i % 7}.example", DateTime.UnixEpoch.AddHours(i * 31), [i / 4.0, -i])));
Console.WriteLine(JsonSerializer.Deserialize<Entry[]>(text).Sum(entry => entry.Scores[0]));

string[] patterns = [@"[\w.]+@(\w+\.)+\w{2,}", @"(?<year>\d{4})-(0[1-9]|1[0-2])-\d\d", @"(?i)SCORES|mail|\bid\b", @"\[.*?\]"];
foreach (var engine in new[] { RegexOptions.None, RegexOptions.Compiled, RegexOptions.NonBacktracking })
    Console.WriteLine(string.Join(' ', patterns.Select(pattern => new Regex(pattern, engine).Replace(text, "<$0>").Length)));

record Entry(int Id, string Mail, DateTime Seen, double[] Scores);
