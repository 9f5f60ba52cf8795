// Json.NET writes, reads, queries and converts documents: reflection, emitted accessors and `dynamic`.
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;

var items = Enumerable.Range(0, 300).Select(
    i => new Item(i, i / 8m, DateTime.UnixEpoch.AddDays(i), (DayOfWeek)(i % 7), new() { [$"key{i}"] = [i, null] }));
string text = JsonConvert.SerializeObject(new { items }, Formatting.Indented);
for (int round = 0; round < 20; round++)
    text = JsonConvert.SerializeObject(JsonConvert.DeserializeObject<Dictionary<string, Item[]>>(text));
dynamic document = JObject.Parse(text);
Console.WriteLine($"{text.Length} {document.items[5].Price}");
Console.WriteLine(JObject.Parse(text).SelectTokens("$.items[?(@.Price > 30)].Id").Sum(id => (int)id));
Console.WriteLine(JsonConvert.DeserializeXNode(text, "root").Descendants().Count());

record Item(int Id, decimal Price, DateTime Made, DayOfWeek Day, Dictionary<string, double?[]> Extra);
