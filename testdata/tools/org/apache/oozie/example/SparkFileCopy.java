package org.apache.oozie.example;

import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Copies text from the first path to the second, each line after the property spark.test.prefix. */
public final class SparkFileCopy {
  public static void main(String[] args) throws Exception {
    try (JavaSparkContext spark = new JavaSparkContext(new SparkConf())) {
      String prefix = spark.getConf().get("spark.test.prefix", "");
      spark.textFile(args[0], 1).map(line -> prefix + line).saveAsTextFile(args[1]);
    }
    // A third argument is a local file: the run that creates it fails, with its output written.
    if (args.length > 2 && new java.io.File(args[2]).createNewFile()) {
      throw new IllegalStateException("failed on purpose");
    }
  }
}
