// What a typed filter matches. Every word must be found, each in any part of an item.
const VERSION = /^v?(\d+(?:\.\d+)+)\.?$/;
// One bit of a number stands for each word.
const MOST_WORDS = 30;

const squashed = (text) => text.toLowerCase().replace(/[-_.]/g, "");
const modelNames = [...testsBy.model.keys()].map(squashed);
const isInAModel = (word) => modelNames.some((name) => name.includes(squashed(word)));

const runText = (run) => [run.name, ...run.runtime_packages.match(/(?<=^openvino-genai==).*/gm) ?? []].join(" ");
const testText = (test) => `${test.id} ${test.model}`;
const findingText = (each) => [each.kind, each.known_issue, each.reason, each.advice, each.message].join(" ");

// "Gemma 3" and "Qwen 2.5 VL" become one word, as their models' names are.
function wordsOf(query) {
  const words = [];
  for (const word of query.toLowerCase().split(/[\s,]+/).filter(Boolean)) {
    if (words.length && isInAModel(words.at(-1) + word)) words.push(words.pop() + word);
    else words.push(word);
  }
  return words.slice(0, MOST_WORDS);
}

function termOf(word) {
  const version = word.match(VERSION)?.[1];
  if (!version) {
    const bare = squashed(word);
    return { isIn: (text) => (bare ? squashed(text).includes(bare) : text.includes(word)) };
  }
  // 5.1 is in 5.1.0, and not in 5.15.1.
  const pattern = new RegExp(`(?<![\\d.])${version.replaceAll(".", "\\.")}(?!\\d)`);
  const isIn = (text) => pattern.test(text);
  return { isIn, namesRuns: runs.map(runText).some(isIn) };
}

class Search {
  #terms;
  #bits = new Map();

  constructor(query) {
    this.#terms = wordsOf(query).map(termOf);
    this.everything = this.#where(() => true);
    // A version that was run means those runs, and not a remedy that happens to name it.
    this.ofRuns = this.#where((term) => term.namesRuns);
  }

  #where(holds) {
    return this.#terms.reduce((bits, term, index) => bits | (holds(term) ? 1 << index : 0), 0);
  }

  #remembered(part, textOf) {
    if (!this.#bits.has(part)) this.#bits.set(part, this.wordsIn(textOf(part)));
    return this.#bits.get(part);
  }

  wordsIn(text) {
    return this.#where((term) => term.isIn(text));
  }

  // Whether the item holds all the words, or those of them that are still wanted.
  matches({ run, test, finding }, wanted = this.everything) {
    const inTest = (this.#remembered(test, testText) | this.#remembered(finding, findingText)) & ~this.ofRuns;
    return ((inTest | this.#remembered(run, runText)) & wanted) === wanted;
  }
}
