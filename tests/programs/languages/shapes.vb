' A source for the Visual Basic compiler to compile.
Imports System.Linq

Public Module Shapes
    Public Async Function Areas(radii As Double()) As System.Threading.Tasks.Task(Of String)
        Await System.Threading.Tasks.Task.Yield()
        Return $"{Aggregate radius In radii Where radius > 0 Into Sum(System.Math.PI * radius ^ 2):F2}"
    End Function
End Module
