#!/bin/sh
# Makes the clips in this folder. Needs espeak-ng and sox.
set -eu
cd "$(dirname "$0")"
say() {
    espeak-ng -v "$2" -s 145 --stdout "$3" | sox -D - -r 16000 -c 1 -b 16 "$1.wav" gain -3
}
say weather en-us "The weather is very nice today. We will go to the park."
say train en-us "Please tell me when the next train leaves the station."
say library en-us "My brother reads a new book every week."
say german de "Guten Morgen. Ich habe heute keine Zeit."
