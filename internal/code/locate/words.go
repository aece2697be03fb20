package locate

import (
	"strings"
	"sync"

	"twa/internal/code/terms"
)

// stopWords say nothing about where a fault is.
const stopWords = `
	about actual actually after again all also am an and any are as at be because been before behavior behaviour being
	believe below between both bug but by can cannot case could currently described description did do does doesn doing
	don done each either etc even example expect expected fine fix fixed following for from get gets given had happens has have
	having hello here hi how however if in instead into is isn issue it its just know last like ll look looks make may maybe
	me might minimal more most much my need needs no not now of on one only or other our out please possible pr problem
	rather re really reproduce same see seem seems should since so some something steps still such sure than thank thanks that the
	their them then there these they think this those though through ticket to too try trying up us use used using ve
	very want was way we well were what when where whether which while who why will with without work works would you your
	above according already although always another anything appears around bit bad best better causes caused cause causing
	certain correct correctly due easy else enough especially everything exactly far few fails failing found gives go going good got guess happen
	happy idea important incorrect incorrectly intended issues itself latest least let little looked lot makes many mean means mentioned
	never nice occur occurs originally particular perhaps probably problems properly quite reason recent regardless relevant
	say sense shown similar simply solution sometimes suggest sure thing things thus together tried two unable understand
	unexpected unexpectedly various via within won workaround working wrong yet foo bar baz`

// weakWords are in the bug reports of every project, but can be what a task is about.
const weakWords = `
	able accept add added adding additional allow argument arguments attempt available based break breaks broken call called calling calls
	cases change changed changes check class code commit consider contain contains crash crashes create created creates current
	def default defined details different directly documentation end error errors examples exception existing fail failed false feature
	file find first function generated help implement import including information input inside install introduced left less line linux long
	macos main master method missing module multiple name new none note object output over part pass present print produces provide python
	raise raised raises related release report request result resulting results return returned returns right run running sample second self set
	show simple snippet specific specified start support supported take test tested tests throws time traceback true under user users uses
	valid value values version versions windows`

// shortForms pairs words as people write them with the same as code spells them.
const shortForms = `
	argument=arg parameter=param attribute=attr configuration=config directory=dir expression=expr function=func database=db
	iterate=iter iterable=iter string=str dictionary=dict integer=int boolean=bool character=char message=msg environment=env
	variable=var reference=ref property=prop length=len maximum=max minimum=min representation=repr equality=eq comparison=compare
	initialize=init constructor=init multiply=mul multiplication=mul division=div subtract=sub power=pow exponent=exp evaluate=eval
	substitution=subs derivative=diff polynomial=poly dimension=dim coordinate=coord column=col command=cmd option=opt context=ctx
	authentication=auth language=lang timezone=tz document=doc extension=ext package=pkg deletion=del pickle=getstate indices=index`

// abbreviations maps the term of each word of shortForms to that of its short form.
var abbreviations = sync.OnceValue(func() map[terms.Term]terms.Term {
	pairs := map[terms.Term]terms.Term{}
	for pair := range strings.FieldsSeq(shortForms) {
		both := terms.In(pair)
		pairs[both[0]] = both[1]
	}
	return pairs
})

type wordClass int

const (
	stopWord wordClass = iota + 1
	weakWord
)

var wordClasses = sync.OnceValue(func() map[string]wordClass {
	classes := map[string]wordClass{}
	for class, words := range map[wordClass]string{stopWord: stopWords, weakWord: weakWords} {
		for word := range strings.FieldsSeq(words) {
			classes[word] = class
		}
	}
	return classes
})

func isStopWord(word string) bool {
	return len(word) < 2 || wordClasses()[strings.ToLower(word)] == stopWord
}

func isWeakWord(word string) bool { return wordClasses()[strings.ToLower(word)] == weakWord }
