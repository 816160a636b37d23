package recipes

import "slices"

// Target is what a fix is written for.
type Target string

// The targets. Go is for go-redis, and Java for Spring Data Redis's templates, where Spring is for @Cacheable.
const (
	Go          Target = "go"
	Java        Target = "java"
	Spring      Target = "spring"
	Django      Target = "django"
	DjangoPages Target = "django-pages"
	Laravel     Target = "laravel"
	WordPress   Target = "wordpress"
	Rails       Target = "rails"
	TypeORM     Target = "typeorm"
	GoZero      Target = "go-zero"
	Nginx       Target = "nginx"
)

// Applications lists the targets that an application may be written in: all but Nginx.
func Applications() []Target {
	return []Target{Go, Java, Spring, Django, DjangoPages, Laravel, WordPress, Rails, TypeORM, GoZero}
}

// Support is what the framework itself does about a fault.
type Support string

// The supports. Plain Go and Java have none.
const (
	BuiltIn Support = "built-in" // it has the means, and the lines use them
	Added   Support = "added"    // it has nothing, and the lines add it
	Already Support = "already"  // it does so unasked, and there is nothing to print
)

// Check is how far a fix has been tried.
type Check string

// The checks. tools/lab/fixes runs each framework's fix that is marked Ran, and compiles each that is marked Compiled.
const (
	Ran      Check = "ran"
	Compiled Check = "compiled" // and read against the framework's source
	Read     Check = "read"
)

// Fix is a recipe for one target.
type Fix struct {
	Target  Target
	Kind    Kind
	Support Support
	Check   Check
}

// frameworkFixes each have their text in frameworks/TARGET/KIND.txt, unless the framework does it already.
var frameworkFixes = []Fix{
	{Spring, KindNull, BuiltIn, Compiled},
	{Spring, KindLock, Added, Compiled},
	{Spring, KindJitter, BuiltIn, Compiled},
	{Spring, KindTimeout, BuiltIn, Compiled},

	{Django, KindNull, Added, Ran},
	{Django, KindLock, Added, Ran},
	{Django, KindJitter, Added, Ran},
	{Django, KindBreaker, Added, Ran},
	{Django, KindTimeout, BuiltIn, Ran},

	{DjangoPages, KindLock, Added, Ran},
	{DjangoPages, KindJitter, Added, Ran},
	{DjangoPages, KindBreaker, Added, Ran},
	{DjangoPages, KindTimeout, BuiltIn, Ran},

	{Laravel, KindNull, Added, Ran},
	{Laravel, KindLock, BuiltIn, Ran},
	{Laravel, KindLogical, Added, Ran},
	{Laravel, KindJitter, Added, Ran},
	{Laravel, KindBreaker, BuiltIn, Ran},
	{Laravel, KindTimeout, Added, Ran},

	{WordPress, KindNull, Added, Read},
	{WordPress, KindLock, Added, Read},
	{WordPress, KindJitter, Added, Read},
	{WordPress, KindTimeout, BuiltIn, Read},

	{Rails, KindNull, BuiltIn, Ran},
	{Rails, KindLock, Added, Ran},
	{Rails, KindLogical, BuiltIn, Ran},
	{Rails, KindJitter, Added, Ran},
	{Rails, KindTimeout, Already, Read},

	{TypeORM, KindNull, BuiltIn, Ran},
	{TypeORM, KindLock, Added, Ran},
	{TypeORM, KindJitter, Added, Ran},
	{TypeORM, KindBreaker, Added, Ran},
	{TypeORM, KindTimeout, BuiltIn, Ran},

	{GoZero, KindNull, Already, Read},
	{GoZero, KindLock, Added, Ran},
	{GoZero, KindSingleflight, Already, Read},
	{GoZero, KindJitter, Already, Read},
	{GoZero, KindBreaker, BuiltIn, Ran},
	{GoZero, KindTimeout, Already, Read},

	{Nginx, KindRateLimit, BuiltIn, Ran},
}

// Fixes lists every fix.
func Fixes() []Fix {
	var plain []Fix
	for _, kind := range Kinds() {
		if kind != KindRateLimit && kind != KindTimeout {
			plain = append(plain, Fix{Target: Go, Kind: kind, Check: Ran}, Fix{Target: Java, Kind: kind, Check: Compiled})
		}
	}
	return append(plain, frameworkFixes...)
}

// Find returns the fix of this kind for an application. The rate limit is nginx's, whatever stands behind it.
func Find(kind Kind, application Target) (Fix, bool) {
	fixes := Fixes()
	i := slices.IndexFunc(fixes, func(f Fix) bool { return f.Kind == kind && (f.Target == application || f.Target == Nginx) })
	if i < 0 {
		return Fix{}, false
	}
	return fixes[i], true
}
