package org.apache.oozie.example;

/** Stands in for the class that Oozie's java-main example names. */
public final class DemoJavaMain {
    public static void main(String[] args) {
        System.out.println("greeting: " + String.join(" ", args));
    }
}
