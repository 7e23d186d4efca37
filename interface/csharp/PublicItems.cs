// Prints what the C# package makes public, one item on each line. It is compiled together with the package.

using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

internal static class PublicItems
{
    private const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance
        | BindingFlags.Static | BindingFlags.DeclaredOnly;

    private static void Main()
    {
        IEnumerable<Type> types = typeof(PublicItems).Assembly.GetExportedTypes().Where(type => type.Namespace != "UnityEngine");
        foreach (string line in types.SelectMany(Describe).OrderBy(line => line, StringComparer.Ordinal))
        {
            Console.WriteLine(line);
        }
    }

    private static IEnumerable<string> Describe(Type type)
    {
        string name = Name(type);
        yield return $"{name}: {(type.IsEnum ? "enum" : type.IsValueType ? "struct" : type.IsInterface ? "interface" : "class")}";
        if (type.IsClass && !type.IsSealed) yield return $"{name}: can be extended";
        if (type.IsClass) yield return $"{name}: is a {Name(type.BaseType)}";
        foreach (Type implemented in type.GetInterfaces().Except(type.BaseType?.GetInterfaces() ?? Type.EmptyTypes))
        {
            yield return $"{name}: is a {Name(implemented)}";
        }
        foreach (FieldInfo field in type.GetFields(Declared).Where(field => (field.IsPublic || field.IsFamily) && !field.IsSpecialName))
        {
            string value = field.IsLiteral ? $" = {field.GetRawConstantValue()}" : "";
            yield return $"{name}.{field.Name}: {(field.IsStatic ? "static " : "")}{Name(field.FieldType)}{value}";
            if (!field.IsInitOnly && !field.IsLiteral) yield return $"{name}.{field.Name}: can be set";
        }
        // Properties, events and operators are among the methods, as `get_Name`, `add_Name` and `op_Name`.
        foreach (MethodBase method in type.GetMembers(Declared).OfType<MethodBase>().Where(method => method.IsPublic || method.IsFamily))
        {
            string parameters = string.Join(", ", method.GetParameters().Select(Describe));
            string result = method is MethodInfo info ? Name(info.ReturnType) : "constructor";
            string modifiers = (method.IsFamily ? "protected " : "") + (method.IsStatic ? "static " : "");
            yield return $"{name}.{method.Name}({parameters}): {modifiers}{result}";
        }
    }

    // A caller may name a parameter, so its name counts.
    private static string Describe(ParameterInfo parameter)
    {
        string fallback = parameter.IsOptional ? $" = {parameter.RawDefaultValue ?? "default"}" : "";
        return $"{(parameter.IsOut ? "out " : "")}{Name(parameter.ParameterType)} {parameter.Name}{fallback}";
    }

    private static string Name(Type type) => type.ToString().Replace("System.", "");
}

namespace UnityEngine
{
    // Stands in for Unity's, so that the members which only Unity compiles are listed too.
    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z)
        {
            this.x = x;
            this.y = y;
            this.z = z;
        }
    }
}
