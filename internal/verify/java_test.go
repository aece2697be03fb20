package verify

import (
	"os"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

// javaRepository returns a Maven repository that holds what testdata/java/pom.xml needs.
func javaRepository(t *testing.T) string {
	t.Helper()
	repository := os.Getenv("TWA_TEST_MAVEN_REPOSITORY")
	if repository == "" {
		testenv.Skip(t, "needs TWA_TEST_MAVEN_REPOSITORY, which .ci/install fills")
	}
	return repository
}

func javaTest(class, method, condition string) string {
	return "package shop;\n\npublic class " + class + " {\n  @org.junit.Test\n  public void " + method +
		"() {\n    org.junit.Assert.assertTrue(" + condition + ");\n  }\n}\n"
}

const javaCalc = "core/src/main/java/shop/Calc.java"

var javaProject = files{
	javaCalc: "package shop;\n\npublic class Calc {\n  public static int add(int a, int b) {\n    return a + b;\n  }\n" +
		"  public static int half(int a) {\n    return a / 3;\n  }\n}\n",
	"core/src/test/java/shop/CalcTest.java": javaTest("CalcTest", "adds", "Calc.add(1, 2) == 3"),
	"app/src/test/java/shop/AppTest.java":   javaTest("AppTest", "halves", "Calc.half(4) == 2"),
}

// quickJVM suits a JVM that lives for seconds.
const quickJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

func TestTheRuleOnMaven(t *testing.T) {
	need(t, "mvn")
	child := func(name, rest string) string {
		return "<project><modelVersion>4.0.0</modelVersion><parent><groupId>shop</groupId><artifactId>shop</artifactId>" +
			"<version>1</version></parent><artifactId>" + name + "</artifactId>" + rest + "</project>"
	}
	project := with(javaProject, files{
		".mvn/maven.config": "--offline\n-Dmaven.repo.local=" + javaRepository(t) + "\n", ".mvn/jvm.config": quickJVM,
		"pom.xml": strings.Replace(testenv.Read(t, "testdata/java/pom.xml"), "<properties>",
			"<packaging>pom</packaging><modules><module>core</module><module>app</module></modules><properties>", 1),
		"core/pom.xml": child("core", ""),
		"app/pom.xml": child("app", "<dependencies><dependency><groupId>shop</groupId><artifactId>core</artifactId>"+
			"<version>1</version></dependency></dependencies>"),
	})
	runScenarios(t, project, []scenario{
		{name: "edited test of a new method", verdict: passed, said: []string{"AppTest.java halves fails before", "Reached: " + javaCalc + "::Calc.one"},
			project: files{"app/src/test/java/shop/AppTest.java": javaTest("AppTest", "halves", "true")},
			change: with(replaced(project, javaCalc, "class Calc {", "class Calc {\n  public static int one() {\n    return 1;\n  }"),
				files{"app/src/test/java/shop/AppTest.java": javaTest("AppTest", "halves", "Calc.one() == 1")})},
		{name: "regression", change: replaced(project, javaCalc, "a + b", "a * b"), verdict: failed, said: []string{"CalcTest.java adds", "!org.junit.runners"}},
	})
}

func TestTheRuleOnGradle(t *testing.T) {
	need(t, "gradle")
	project := with(javaProject, files{
		"settings.gradle": "include 'core', 'app'\n", "gradle.properties": "org.gradle.jvmargs=" + quickJVM + "\n",
		"build.gradle": "subprojects {\n  apply plugin: 'java'\n  apply plugin: 'jacoco'\n  jacoco.toolVersion = '0.8.12'\n" +
			"  repositories { maven { url = uri('" + javaRepository(t) + "') } }\n" +
			"  dependencies { testImplementation 'junit:junit:4.13.2' }\n}\nproject(':app') { dependencies { implementation project(':core') } }\n",
	})
	runScenarios(t, project, []scenario{{name: "test of another project turns", change: replaced(project, javaCalc, "/ 3", "/ 2"), verdict: passed,
		said: []string{"AppTest.java halves fails before", "Reached: " + javaCalc + "::Calc.half", "2 existing tests pass"}}})
}
