package recipes

import (
	"fmt"
	"strings"
	"unicode/utf16"
)

// javaStores says, for each storage, which template reaches the rows, their type, and the file that reads and writes them.
var javaStores = map[Storage]struct{ template, row, file string }{
	InStrings:    {"StringRedisTemplate", "String", "values"},
	InHashes:     {"StringRedisTemplate", "Map<String, String>", "hashes"},
	InSerialised: {"RedisTemplate<Object, Object>", "Object", "values"},
}

// javaSource joins the recipe, the common part and the family's store. The Java gets the very scripts that the Go runs.
func javaSource(name string, storage Storage) string {
	store := javaStores[storage]
	class, _, _ := strings.Cut(store.template, "<")
	imports := []string{"import org.springframework.data.redis.core." + class + ";\n"}
	part := func(name string) (code string) {
		for line := range strings.Lines(source("java/" + name + ".txt")) {
			if strings.HasPrefix(line, "import ") {
				imports = append(imports, line)
			} else {
				code += line
			}
		}
		return strings.TrimLeft(code, "\n")
	}
	body := strings.Replace(part(name), "@COMMON@\n", part("common")+part(store.file), 1)
	block := func(lua string) string {
		const indent = "\n            "
		return `"""` + indent + strings.ReplaceAll(lua, "\n", indent) + `"""`
	}
	body = strings.NewReplacer(
		"@TEMPLATE@", store.template,
		"@ROW@", store.row,
		"@CHECK_LUA@", block(BloomCheckLua),
		"@ADD_LUA@", block(BloomAddLua),
		"@REMOVE_LUA@", block(BloomRemoveLua),
		"@RELEASE_LUA@", block(releaseLua),
		"@RENEW_LUA@", block(renewLua),
	).Replace(body)
	isStandard := func(line string) bool { return strings.HasPrefix(line, "import java.") }
	return source("java/notice.txt") + importList(imports, isStandard) + "\n" + body
}

// javaQuote returns s as an ASCII string literal. Bytes that are not UTF-8 become U+FFFD, as Java decodes them.
func javaQuote(s string) string {
	var b strings.Builder
	b.WriteByte('"')
	for _, unit := range utf16.Encode([]rune(s)) {
		switch {
		case unit == '"' || unit == '\\':
			b.WriteString(`\` + string(rune(unit)))
		case unit < ' ' || unit == 0x7f:
			// javac expands \u000a before it reads the literal, which would end the line.
			fmt.Fprintf(&b, `\%03o`, unit)
		case unit > 0x7f:
			fmt.Fprintf(&b, `\u%04x`, unit)
		default:
			b.WriteRune(rune(unit))
		}
	}
	b.WriteByte('"')
	return b.String()
}
