// PowerShell runs a script with pipelines, a class, a loop that it compiles, and its formatting cmdlets.
using var shell = System.Management.Automation.PowerShell.Create();
shell.AddScript("""
    class Box { [int] $Size; [string] Label() { return "box $($this.Size)" } }
    $sum = 0
    foreach ($n in 1..3000) { $sum += $n * $n % 7 }
    $boxes = 1..40 | ForEach-Object { [Box]@{ Size = $_ * 37 % 11 } }
    $boxes | Where-Object Size -gt 2 | Group-Object { $_.Label() } | Sort-Object Name | Format-Table Name, Count | Out-String
    (@{ sum = $sum } | ConvertTo-Json | ConvertFrom-Json).sum
    try { 1 / 0 } catch { $_.Exception.Message -replace '\s+', '-' }
    """);
foreach (var line in shell.Invoke())
    Console.WriteLine(line);
foreach (var error in shell.Streams.Error)
    Console.WriteLine(error);
return shell.Streams.Error.Count;
