# Stands in for neo4j:5.26-community: Neo4j's own jars, behind an entry point of ours.
FROM debian-java
COPY --from=jars . /neo4j/lib/
COPY bin /usr/local/bin/
# Debian's packages were only unpacked, so Java has neither its link nor its cache of classes.
RUN ln -s /usr/lib/jvm/java-17-openjdk-*/bin/java /usr/local/bin/ \
    && java -Xshare:dump >/dev/null \
    && install --directory --mode=1777 /tmp \
    && install --directory --owner=7474 --group=7474 /data /neo4j/logs /neo4j/run
# The tests are over before Java's optimising compiler would repay its time.
ENV CLASSPATH=/neo4j/lib/* JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1 NEO4J_HOME=/neo4j
EXPOSE 7474 7687
CMD ["start-neo4j"]
