//! Writes .NET assemblies, as changed copies or from nothing.
