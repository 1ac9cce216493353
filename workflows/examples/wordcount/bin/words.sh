#!/bin/sh
# words.sh FOLDER: writes each word of the input with its count, most frequent first.
set -e
cat input/* | tr -cs 'A-Za-z' '\n' | tr 'A-Z' 'a-z' | grep . >words
LC_ALL=C sort words | uniq -c | LC_ALL=C sort -k1,1nr -k2 | awk '{print $2 "\t" $1}' >counts

if [ "$HOWDAH_ATTEMPT" = 1 ]; then
  head -n 5 counts | put.sh "$1/part-0"
  echo "reporter:counter:words,written,5" >&2
  echo "pretending that the node went down after 5 words" >&2
  exit 3
fi

put.sh "$1/part-0" <counts
echo "reporter:counter:words,written,$(wc -l <counts)" >&2
echo "total=$(wc -l <words)"
